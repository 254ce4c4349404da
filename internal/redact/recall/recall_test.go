// Package recall checks the redactor against the credential shapes that gitleaks knows.
package recall

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lucasjones/reggen"
	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"

	"github.com/agentcol/agentcol/internal/redact"
)

const (
	samplesPerRule = 200
	// leakLen is the shortest remnant of a secret that counts as a miss.
	leakLen = 16
	// leastRecall leaves room for samples that chance made readable.
	leastRecall = 0.97
)

// notCovered gives the rules that the redactor does not try to meet, and why.
var notCovered = map[string]string{
	"curl-auth-header":        "samples are noise around a header; internal/redact tests real commands",
	"curl-auth-user":          "samples are noise around an option; internal/redact tests real commands",
	"private-key":             "samples are noise inside a noisy label; internal/redact tests real armour",
	"freemius-secret-key":     "a name and a value, with pages of white space between them",
	"kubernetes-secret-yaml":  "samples are noise around a document's structure; internal/redact tests real objects",
	"nuget-config-password":   "samples are noise inside XML attributes; internal/redact tests real elements",
	"jwt-base64":              "samples have line breaks and backslashes at random; unbroken, it is a random run",
	"microsoft-teams-webhook": "the ids are masked, but the rule also counts the tenant's host name as secret",
	"hashicorp-tf-api-token":  "the secret is masked, but the rule also counts the token's id before it",
	"facebook-access-token":   "a known gap: no prefix, and its secret half may be under 32 characters",
	"vault-service-token":     "a known gap for the legacy form, whose prefix s. also begins a method call",
}

type rule struct {
	ID          string
	Regex       string
	SecretGroup int
}

// nameThenValue matches the start of the rules that find a secret by a name
// before it. The rest describe a secret's own shape.
var nameThenValue = regexp.MustCompile(`^(\(\?i\))?\[\\w\.-\]\{0,50\}\?`)

func TestProviderShapes(t *testing.T) {
	var gitleaks struct{ Rules []rule }
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &gitleaks); err != nil {
		t.Fatal(err)
	}
	redactor, err := redact.New(redact.Options{Mask: true})
	if err != nil {
		t.Fatal(err)
	}
	checked, total, masked := 0, 0, 0
	for _, r := range gitleaks.Rules {
		if r.Regex == "" || nameThenValue.MatchString(r.Regex) || notCovered[r.ID] != "" {
			continue
		}
		all, missed, example := samples(t, r), 0, ""
		for text, secret := range all {
			if out := redactor.String("found " + text + " there"); leaks(out, secret, r) {
				missed, example = missed+1, out
			}
		}
		if len(all) == 0 || float64(len(all)-missed) < leastRecall*float64(len(all)) {
			t.Errorf("%s: missed %d of %d, as in %.200q", r.ID, missed, len(all), example)
		}
		checked, total, masked = checked+1, total+len(all), masked+len(all)-missed
	}
	t.Logf("%d shapes: masked %d of %d samples", checked, masked, total)
	if checked < 100 {
		t.Errorf("only %d rules were checked: has gitleaks changed its format?", checked)
	}
}

// The generator takes a rule at its word: it would write a case-blind prefix in
// capitals, any character for an unescaped dot, the Kelvin sign for a k,
// base64 with padding in the middle, and a JWT whose header is not JSON.
var (
	generable = strings.NewReplacer("hooks.slack.com", `hooks\.slack\.com`, "xoxe.xox", `xoxe\.xox`,
		"(ey[", "(eyJ[", "_=-]", "_-]", "9=_", "9_", `\/\\_`, "_")
	asciiFolds = strings.NewReplacer("\u017f", "s", "\u212a", "K")
)

// samples generates texts that the rule matches, each with its secret.
func samples(t *testing.T, r rule) map[string]string {
	t.Helper()
	gen, err := reggen.NewGenerator(generable.Replace(strings.TrimPrefix(r.Regex, "(?i)")))
	if err != nil {
		t.Fatalf("%s: %v", r.ID, err)
	}
	gen.SetSeed(1)
	re, all := regexp.MustCompile(r.Regex), map[string]string{}
	for range samplesPerRule {
		text := asciiFolds.Replace(gen.Generate(300))
		if m := re.FindStringSubmatch(text); m != nil {
			secret := m[0]
			if group := max(r.SecretGroup, 1); group < len(m) && len(m[group]) >= leakLen {
				secret = m[group]
			}
			all[text] = secret
		}
	}
	return all
}

// leaks reports whether out holds a piece of the secret other than the rule's fixed text.
func leaks(out, secret string, r rule) bool {
	fixed := strings.ReplaceAll(r.Regex, `\`, "")
	n := min(leakLen, len(secret))
	for i := 0; i+n <= len(secret); i++ {
		if part := secret[i : i+n]; strings.Contains(out, part) && !strings.Contains(fixed, part) {
			return true
		}
	}
	return false
}
