package record

import (
	"strings"
	"testing"
)

const pythonStack = "Traceback (most recent call last):\n  File \"/w/a.py\", line 3, in <module>\n    print(d['x'])\n          ~^^^^^\nKeyError: 'x'\n"

func TestErrorIn(t *testing.T) {
	quoted := strings.ReplaceAll(strings.ReplaceAll(pythonStack, `"`, `\"`), "\n", `\n`)
	for result, want := range map[string]string{
		"exitcode: 1 (execution failed)\nCode output: no such file":                       "exitcode: 1 (execution failed) Code output: no such file",
		"exitcode: 1 (execution failed)\nCode output: " + pythonStack:                     "exitcode: 1 (execution failed) KeyError: 'x'",
		"The script ran, then exited with Unix exit code: 2\nIts output was:\n":           "code: 2",
		"The script ran, then exited with an error (POSIX exit code: 1)\nIts output was:": "code: 1",
		strings.Repeat("building\n", 99) + "[Command finished with exit code 127]":        "code 127",
		"<returncode>1</returncode>\n<output>\n</output>":                                 "<returncode>1",
		pythonStack: "KeyError: 'x'",
		strings.Repeat("row\n", 9000) + pythonStack:                                                     "KeyError: 'x'",
		strings.ReplaceAll("loading\n"+pythonStack, "\n", "\r\n"):                                       "KeyError: 'x'",
		"a\n" + pythonStack + "\nDuring handling, another occurred:\n\n" + pythonStack + "hint: none":   "KeyError: 'x' hint: none",
		`{"stdout":"","stderr":"` + quoted + `"}`:                                                       "KeyError: 'x'",
		"/w/a.js:1\nx.y\n  ^\n\nTypeError: no y\n    at main (/w/a.js:1:3)\n\nNode.js v22.1.0":          "TypeError: no y",
		"ready\nException in thread \"main\" java.lang.IllegalStateException: shut\n\tat A.b(A.java:3)": "IllegalStateException: shut",
		"ValueError: no such seat":                                             "ValueError: no such seat",
		"requests.exceptions.HTTPError: 503":                                   "HTTPError: 503",
		"fatal: not a git repository":                                          "fatal: not",
		"An error occurred while running the tool. Please try again. Error: x": "Error: x",

		"exitcode: 0 (execution succeeded)\nCode output: " + pythonStack:        "",
		`{"exit_code":0,"stderr":"` + quoted + `"}`:                             "",
		"app.log:\n" + pythonStack + strings.Repeat("INFO served a page\n", 9):  "",
		"Why do I get this?\n```\n" + pythonStack + "```":                       "",
		`if line.startswith("Traceback (most recent call last)"):` + "\nreturn": "",
		"Errors: 0, warnings: 2":                                                "",
		"error: null\nrows: 3":                                                  "",
		"onError: (e) => log(e)":                                                "",
		"Error handling in Go":                                                  "",
		"Set the exit code 1 to signal a failure":                               "",
		"": "",
	} {
		if got := errorIn(result); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%.200q gave %q, want %q", result, got, want)
		}
	}
}

func FuzzErrorIn(f *testing.F) {
	for _, seed := range []string{"x\n" + pythonStack, "exitcode: 1", `{"stderr":"Error: x\n    at y"}`, "error: "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, result string) {
		if got := errorIn(result); len(got) > maxNote+len("…") || strings.Contains(got, "\n") {
			t.Errorf("%q gave %q", result, got)
		}
	})
}
