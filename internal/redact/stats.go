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
	numKinds

	// lastRecognised ends the kinds that are surely secrets, not merely like one.
	lastRecognised = Password
)

var kindNames = [numKinds]string{
	"private_key", "jwt", "provider_key", "bearer_token", "url_password", "password",
	"secret_field", "pattern", "blob", "random", "home_path",
}

func (k Kind) String() string { return kindNames[k] }

// A Cause is why a value was dropped.
type Cause uint8

const (
	// TooDeep is nesting past MaxDepth or MaxEncodings.
	TooDeep Cause = iota
	// Unsettled is a string that every cleaning changed again.
	Unsettled
	numCauses
)

func (c Cause) String() string {
	return [numCauses]string{"value_too_deep", "value_unsettled"}[c]
}

// Stats counts the values that one call changed.
type Stats struct {
	Masked    [numKinds]int64 // by Kind
	Truncated int64
	Dropped   [numCauses]int64 // by Cause
}
