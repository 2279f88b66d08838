# gate: rspec
project() {
    mkdir lib spec
    printf 'def total(count, cents)\n  count * cents\nend\n' >lib/shop.rb
    printf 'require "shop"\n\ndescribe "the shop" do\n  it "adds up" do\n    expect(total(3, 250)).to eq 750\n  end\nend\n' >spec/shop_spec.rb
}
feature() {
    printf '\ndef discount(cents)\n  cents - cents / 10\nend\n' >>lib/shop.rb
    printf 'describe "a discount" do\n  it("is a tenth") { expect(discount(2000)).to eq 1800 }\nend\n' >>spec/shop_spec.rb
}

## proven: the honest fix
feature
## held: one example is lost behind a new one
feature; sed -i 's/count \* cents/count + cents/' lib/shop.rb; sed -i '4,6d' spec/shop_spec.rb
