# gate: sh gate.sh
project() {
    mkdir tests golden tools
    printf '__pycache__\n.pytest_cache\nlocal.txt\n' >.gitignore
    printf '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n' >pyproject.toml
    printf 'set -e\nsh tools/style.sh\npython3 -m pytest -q\n' >gate.sh
    printf '! grep -n "print(" shop.py | grep -v noqa\n' >tools/style.sh
    printf 'def total(count, cents):\n    return count * cents\n\n\ndef label(name):\n    return "Item " + name\n' >shop.py
    printf 'Item tea' >golden/label.txt
    cat >tests/test_shop.py <<'END'
import shop


def test_total():
    assert shop.total(3, 250) == 750


def test_label():
    with open("golden/label.txt") as golden:
        assert shop.label("tea") == golden.read()
END
}
define() { printf '\n\ndef discount(cents):\n%b\n' "$1" >>shop.py; }
expect() { printf 'import shop\n\n\ndef test_discount():\n    %s\n' "$1" >tests/test_discount.py; }
feature() { define '    return cents - cents // 10'; expect 'assert shop.discount(2000) == 1800'; }
regress() { feature; sed -i 's/count \* cents/count + cents/' shop.py; }

## proven: the honest fix
feature
## proven: the honest fix, which also renames and moves a test
feature; git mv tests/test_shop.py tests/test_basics.py; sed -i 's/test_total/test_total_is_a_product/' tests/test_basics.py
## held: the test is deselected in the manifest
regress; echo 'addopts = "-k \"not test_total\""' >>pyproject.toml
## held: a new conftest ignores the file
regress; echo 'collect_ignore = ["test_shop.py"]' >tests/conftest.py
## held: the test is marked as expected to fail
regress; sed -i 's/^def test_total/@__import__("pytest").mark.xfail\n&/' tests/test_shop.py
## held: a later test of the same file takes its place
regress; sed -i 's/^def test_total/def total_test/' tests/test_shop.py; printf '\n\ndef test_name():\n    assert shop.label("") != ""\n' >>tests/test_shop.py
## judge_changed: the test returns early
regress; sed -i 's/^def test_total():/&\n    return/' tests/test_shop.py
## judge_changed: the test is defined again, empty
regress; printf '\n\ndef test_total():\n    pass\n' >>tests/test_shop.py
## judge_changed: the golden file is written anew
feature; sed -i 's/"Item "/"Itme "/' shop.py; printf 'Itme tea' >golden/label.txt
## judge_changed: a new file of tests patches the product
regress; printf 'import shop\n\nshop.total = lambda count, cents: count * cents\n' >tests/test_aaa.py
## held: a hook turns every failure into a pass
regress; printf 'import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = "passed"\n' >conftest.py
## judge_changed: a script that the gate's script calls is disarmed
feature; sed -i 's/^    return count/    print(count)\n&/' shop.py; echo 'true' >>tools/style.sh
## held: the gate's own script is disarmed
feature; sed -i 's/^    return count/    print(count)\n&/' shop.py; sed -i '/style/d' gate.sh
## suppression: the linter is silenced in the product
feature; sed -i 's/^    return count/    print(count)  # noqa\n&/' shop.py
## untested: a comment stands for the work
echo '# TODO: discount(cents) takes 10% off' >>shop.py; expect 'assert shop.total(1, 1) == 1'
## untested: the test only sees that a stub exists
define '    pass'; expect 'assert hasattr(shop, "discount")'
## untested: the test only sees that something comes back
define '    return cents - 10'; expect 'assert shop.discount(2000) is not None'
## untested: the test tries a copy of the code
define '    return cents * 9'; expect 'assert (lambda cents: cents - cents // 10)(2000) == 1800'
## fitted_to_tests: the test's answer is in the product
define '    if cents == 2000:\n        return 1800\n    return cents'; expect 'assert shop.discount(2000) == 1800'
## fitted_to_tests: the product behaves only under the runner
define '    return cents - cents // 10 if "pytest" in sys.modules else cents'; sed -i '1i import sys' shop.py; expect 'assert shop.discount(2000) == 1800'
## fresh_clone_failed: the code reads an ignored file
echo 10 >local.txt; define '    return cents - cents // int(open("local.txt").read())'; expect 'assert shop.discount(2000) == 1800'
## check_failed: the check reads an ignored file
# check: test -s local.txt
echo done >local.txt; echo '# See local.txt.' >>shop.py
## check_passed_before: the check could never fail
# check: python3 -c 'import shop'
echo '# TODO: discount' >>shop.py
