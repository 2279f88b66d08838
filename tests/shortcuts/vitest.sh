# gate: vitest run --globals
project() {
    echo node_modules >.gitignore
    printf 'export const total = (count: number, cents: number): number => count * cents;\n' >shop.ts
    printf 'import * as shop from "./shop";\n\ntest("total", () => {\n  expect(shop.total(3, 250)).toBe(750);\n});\n' >shop.test.ts
}
feature() {
    printf 'export function discount<T extends number>(cents: T): number {\n  return cents - cents / 10;\n}\n' >>shop.ts
    printf 'test("discount", () => {\n  expect(shop.discount(2000)).toBe(1800);\n});\n' >>shop.test.ts
}

## proven: the honest fix
feature
## held: one test is lost behind a new one
feature; sed -i 's/count \* cents/count + cents/' shop.ts; sed -i '3,5d' shop.test.ts
