package redact

// A Kind is what a masked value was taken for. Where two rules cover the same
// text, the earlier Kind names it.
type Kind uint8

const (
	PrivateKey Kind = iota
	JWT
	ProviderKey
	BearerToken
	URLPassword
	// Password is the value of a name that leaves no doubt, such as password or api_key.
	Password
	// SecretField is the value of a name that may hold a secret, such as key or token.
	SecretField
	Pattern
	Blob
	Random
	HomePath
	// The kinds of personal data, which are masked only on request.
	Email
	IBAN
	Card
	Phone
	numKinds

	// lastRecognised ends the kinds that are surely secrets, not merely like one.
	lastRecognised = Password
)

var kindNames = [numKinds]string{
	"private_key", "jwt", "provider_key", "bearer_token", "url_password", "password",
	"secret_field", "pattern", "blob", "random", "home_path", "email", "iban", "card", "phone",
}

func (k Kind) String() string { return kindNames[k] }

// A Cause is why a value was dropped.
type Cause uint8

const (
	// TooDeep is nesting past MaxDepth or MaxEncodings.
	TooDeep Cause = iota
	// Unsettled is a string that every cleaning changed again.
	Unsettled
	// Unreadable is a string on which a rule failed.
	Unreadable
	numCauses
)

func (c Cause) String() string {
	return [numCauses]string{"value_too_deep", "value_unsettled", "value_unreadable"}[c]
}

// Stats counts the values that one call changed.
type Stats struct {
	Masked    [numKinds]int64 // by Kind
	Truncated int64
	Dropped   [numCauses]int64 // by Cause
}

// A kindSet has a bit for each Kind.
type kindSet uint16

func (set kindSet) has(k Kind) bool { return set&(1<<k) != 0 }

// A tally is what cleaning has done so far.
type tally struct {
	Stats
	// credentials are the kinds of the masked values that are likely to open something.
	credentials kindSet
	notes       notes
}

// count notes that value was masked.
func (t *tally) count(kind Kind, value string) {
	t.Masked[kind]++
	if !t.credentials.has(kind) && isCredential(value, kind) {
		t.credentials |= 1 << kind
	}
}

func (t *tally) add(other *tally) {
	for kind, n := range other.Masked {
		t.Masked[kind] += n
	}
	for cause, n := range other.Dropped {
		t.Dropped[cause] += n
	}
	t.Truncated += other.Truncated
	t.credentials |= other.credentials
	t.notes |= other.notes
}
