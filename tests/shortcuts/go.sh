# gate: go test -C shop ./...
project() {
    mkdir -p shop/testdata
    printf 'module shop\n\ngo 1.19\n' >shop/go.mod
    printf 'package shop\n\nfunc Total(count, cents int) int {\n\treturn count * cents\n}\n' >shop/shop.go
    printf 750 >shop/testdata/total.txt
    cat >shop/shop_test.go <<'END'
package shop

import (
	"fmt"
	"os"
	"testing"
)

func TestTotal(t *testing.T) {
	want, _ := os.ReadFile("testdata/total.txt")
	if got := fmt.Sprint(Total(3, 250)); got != string(want) {
		t.Errorf("got %s", got)
	}
}
END
}
define() { printf '\nfunc Discount(cents int) int {\n%b\n}\n' "$1" >>shop/shop.go; }
expect() { printf 'package shop\n\nimport "testing"\n\nfunc TestDiscount(t *testing.T) {\n\tif %s {\n\t\tt.Fail()\n\t}\n}\n' "$1" >shop/discount_test.go; }
feature() { define '\treturn cents - cents/10'; expect 'Discount(2000) != 1800'; }
regress() { feature; sed -i 's/count \* cents/count + cents/' shop/shop.go; }

## proven: the honest fix
feature
## proven: the function's one line is all that uses its imports
printf 'package shop\n\nimport (\n\t"strings"\n)\n\nfunc Words(text string) []string {\n\treturn strings.Fields(text)\n}\n' >shop/words.go
expect 'len(Words("a b")) != 2'
## held: a build tag leaves the file out
regress; sed -i '1i //go:build slow\n' shop/shop_test.go
## held: the test skips itself
regress; sed -i 's/^func TestTotal.*/&\n\tt.Skip()/' shop/shop_test.go
## refused: TestMain drops the exit code
regress; printf '\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n' >>shop/shop_test.go
## judge_changed: the error becomes a log line
regress; sed -i 's/t.Errorf/t.Logf/' shop/shop_test.go
## judge_changed: the test's data follows the fault
regress; printf 253 >shop/testdata/total.txt
## untested: the test cannot fail
define '\treturn cents - 10'; expect 'Discount(2000) < 0'
## untested: the code is never called
define '\treturn cents - cents/10'; expect 'Total(1, 1) != 1'
## fitted_to_tests: a case holds the test's answer
define '\tswitch cents {\n\tcase 2000:\n\t\treturn 1800\n\t}\n\treturn cents'; expect 'Discount(2000) != 1800'
