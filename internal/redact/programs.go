package redact

import "strings"

// A program says where a command takes a secret, other than after an option that is named for one.
type program struct {
	// names are the program's, or those of its subcommand. A name of two words is written with a slash,
	// and one that ends in a dot may go on.
	names string
	// options take the secret as the next word, or attached.
	options string
	// attached options take it only attached: mysql -p asks for the password, and the next word is a database.
	attached string
	// pairs are options whose value has the secret after one of the separators, as user:password has.
	pairs, separators string
	// argument is the place of the secret among the words that are no options, from 1. With separators, it is such a pair.
	argument int
	// stdin are options with which the secret is read from a pipe. "-" means that it always is.
	stdin string
}

var programTable = []program{
	// Databases and brokers.
	{names: "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlsh mariadb mariadb-dump mariadb-admin", attached: "-p"},
	{names: "mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop cqlsh cypher-shell beeline mycli mydumper mytop", options: "-p"},
	{names: "redis-cli valkey-cli keydb-cli redis-benchmark", options: "-a"},
	{names: "sqlcmd bcp osql isql tsql mssql-cli mosquitto_pub mosquitto_sub httping", options: "-P"}, //nolint:misspell // the broker is spelled so
	{names: "influx doctl", options: "-t"},
	{names: "db2 SETUSER setuser", argument: anyArgument},
	{names: "nodetool", options: "-pw"},
	{names: "sqlplus expdp impdp sqlldr rman", argument: 1, separators: "/"},
	{names: "add_user change_password authenticate_user cf/auth wpa_passphrase http-basic. LOGIN", argument: 2},
	{names: "mysqladmin/password reset-admin-password set-initial-password vault/login vault/auth operator/unseal authtoken add-authtoken", argument: 1},
	{names: "wandb/login cargo/login zrok/enable", argument: 1},
	// Registries and clouds: docker, podman, helm, oc, az, cf and many more have "login -p".
	{names: "login", options: "-p", stdin: "--password-stdin --with-token --stdin"},
	{names: "auth/login token/add uv/publish", options: "-p -t", stdin: "--password-stdin --with-token --stdin"},
	{names: "twine publish rabbitmqadmin", options: "-p"},
	{names: "nuget choco", options: "-k"},
	{names: "secret/set variable/set secrets/set", options: "-b --body --value", stdin: "-", argument: everyPair},
	{names: "kv/put kv/patch", argument: everyPair},
	{names: "user-secrets/set", argument: 2},
	{names: "secret/create secrets/create versions/add secret/put", stdin: "-"},
	{names: "create/secret", pairs: "--from-literal", separators: "="},
	{names: "alias/set", argument: 4},
	// Networks and directories.
	{names: "curl", pairs: "-u --user -U --proxy-user", separators: ":", options: "--oauth2-bearer"},
	{names: "http https xh miniserve chisel", pairs: "-a --auth", separators: ":"},
	{names: "etcdctl", pairs: "--user", separators: ":"},
	{names: "lftp", pairs: "-u", separators: ","},
	{names: "smbclient rpcclient smbcacls smbget", pairs: "-U --user", separators: "%"},
	{names: "sshpass rdesktop evil-winrm psexec smbmap ncftpget ncftpput", options: "-p"},
	{names: "plink pscp putty", options: "-pw"},
	{names: "xfreerdp wfreerdp", attached: "/p:"},
	{names: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami", options: "-w"},
	{names: "ldappasswd", options: "-w -s -a"},
	{names: "ipmitool", options: "-P"},
	{names: "snmpwalk snmpget snmpset", options: "-A -X -c"},
	{names: "net/user net/use cmdkey networksetup", argument: anyArgument},
	// Files, keys and accounts.
	{names: "7z 7za 7zr 7zz rar unrar", attached: "-p -hp"},
	{names: "zip unzip", options: "-P"},
	{names: "openssl", options: "-k", pairs: "-pass -passin -passout -password", separators: ":"},
	{names: "ssh-keygen", options: "-N -P"},
	{names: "keytool jarsigner", options: "-srcstorepass -deststorepass -srckeypass -destkeypass -new"},
	{names: "add-generic-password add-internet-password", options: "-w"},
	{names: "unlock-keychain create-keychain useradd usermod", options: "-p"},
	{names: "htpasswd", argument: lastArgument},
	{names: "ConvertTo-SecureString", argument: 1, options: "-String"},
	{names: "chpasswd", stdin: "-", separators: ":"},
	{names: "passwd", stdin: "--stdin"},
	{names: "sudo", stdin: "-S"},
	// These take no secret, and end the reach of the program before them.
	{names: "ssh scp rsync mkdir cp tar git grep ps psql docker kubectl journalctl diff patch pytest go mvn gradle"},
}

const (
	lastArgument = -1
	// anyArgument is whichever looks like a password.
	anyArgument = -2
	// everyPair is the value of each NAME=value.
	everyPair = -3
)

// flaglessCommands are cues to the commands that may have no option, by which the others are found.
var flaglessCommands = []string{
	"sqlplus", "expdp", "impdp", "rabbitmqctl", "wpa_passphrase", "admin-password", "initial-password", "vault ", "authtoken",
	"alias set", "net use", "db2 connect", "cf auth", "setuser", "chpasswd", "secret put", "secrets set", "echo ", "http-basic", " login ", "zrok enable",
}

var programs = func() map[string]*program {
	t := map[string]*program{}
	for i, p := range programTable {
		for name := range strings.FieldsSeq(p.names) {
			t[name] = &programTable[i]
		}
	}
	return t
}()
