"""Which files a unity build keeps apart."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "units.py"


def units(*sources, **headers):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in headers.items():
            Path(folder, f"{name}.h").write_text(text)
        for index, text in enumerate(sources):
            Path(folder, f"{index}.cpp").write_text(text)
        command = [sys.executable, SCRIPT, folder, *(f"{index}.cpp" for index in range(len(sources)))]
        return subprocess.check_output(command, cwd=folder, text=True).splitlines()[0].split(";")


def private(text):
    return f"namespace ours {{\nnamespace {{\n{text}\n}}  // namespace\n}}\n"


class Units(unittest.TestCase):
    def assert_apart(self, first, second, **headers):
        for pair in ((first, second), (second, first)):
            self.assertEqual(len(set(units(*pair, **headers))), 2, pair)

    def assert_together(self, first, second, **headers):
        self.assertEqual(len(set(units(first, second, **headers))), 1, (first, second))

    def test_a_private_name_of_any_kind_is_kept_from_a_file_that_could_look_it_up(self):
        for declaration in (
                "int taken(int x) { return x; }",
                "template <typename T, int N = 2>\nstd::pair<T, int>\ntaken(T x) { return {x, N}; }",
                "[[nodiscard]] auto taken() -> std::vector<int> { return {'}', 1'000}; }",
                "constexpr int first = 1 << 2, taken = 3;",
                "const std::array<int, 2> taken{1, 2};",
                "int taken[2];",
                "int (*taken)(int) = nullptr;",
                "struct taken final : Base<int> {};",
                "enum Level : int { other = 1, taken };",
                "using taken = int;",
                "using theirs::taken;",
                "enum class Kind { taken }; using enum Kind;",
                'const char* text = R"x(})" { )x"; /* { */ // {\nint taken;'):
            with self.subTest(declaration):
                self.assert_apart(private(declaration), private("int user() { return taken(1); }"))
                self.assert_together(private(declaration), private("int user() { return unrelated(1); }"))

    def test_a_private_overload_is_kept_from_the_code_of_another_files_headers(self):
        self.assert_apart(private("int half(int x) { return x / 2; }"), '#include "outer.h"\n',
                          outer='#include "inner.h"\nnamespace ours { inline double one() { return half(1); } }',
                          inner="namespace ours { double half(double); }")

    def test_a_header_may_not_hide_a_name(self):
        headers = {"wide": "namespace ours { double half(double); }",
                   "narrow": "namespace ours::part { int half(int); }"}
        user = '#include "wide.h"\nnamespace ours::%s { double one() { return half(1); } }'
        self.assert_apart('#include "narrow.h"\n', user % "part", **headers)
        self.assert_together('#include "narrow.h"\n', user % "elsewhere", **headers)

    def test_a_file_with_effects_that_no_name_shows_stays_alone(self):
        for text in ("#define A 1\n", "using namespace theirs;", private("bool operator<(A, A) { return true; }"),
                     "template <> struct fmt::formatter<A> {};"):
            self.assert_apart(text, "")

    def test_what_cannot_clash_shares_a_unit(self):
        self.assert_together(private("int size() { return 1; }"),
                             private('// size\nint other(A a) { return a.size() + std::size("size"); }'))
        alike = private("namespace fs = std::filesystem;\nusing testing::Not;\nTEST(A, B) { Not(fs::path()); }")
        self.assert_together(alike, alike)
        self.assert_together('#include "api.h"\nnamespace ours { int f() { return 1; } }',
                             '#include "api.h"\nnamespace ours { int g() { return f(); } }',
                             api="namespace ours { int f(); int g(); }")

    def test_no_unit_grows_without_bound(self):
        self.assertEqual(len(set(units(*[""] * 41))), 3)
