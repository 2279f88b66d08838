fn main() -> std::process::ExitCode {
    autoloop_cli::main()
}
