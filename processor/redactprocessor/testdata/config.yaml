defaults:
full:
  enabled: false
  extra_secret_keys: [ssn]
  extra_secret_patterns: ['ACME-\d{8}']
  allowed_keys: [git.commit]
  max_value_len: 200
  strict: true
  pii: [email, iban]
  pseudonym_key: one for the whole fleet
unknown_pii:
  pii: [ssn]
short_key:
  pseudonym_key: salt
blank_key:
  extra_secret_keys: [ssn, " "]
blank_allowed_key:
  allowed_keys: [""]
bad_pattern:
  extra_secret_patterns: ["("]
empty_pattern:
  extra_secret_patterns: ["a*"]
negative_length:
  max_value_len: -1
