package cause

import "strings"

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// things are what an agent looks up, and so what an id or a name follows.
	things = setOf(`account address airport article author booking branch bucket campaign card case channel city client collection company contact
		conversation country coupon currency customer dataset device directory doc document domain email employee entity entry event file flight folder group host hotel
		id invoice issue item job key label line location member method name node object order organization owner package page patient payment person plan policy
		port product profile project query recipient record region repo repository reservation resource room row session shipment sku store subscription symbol
		task team tenant thread ticker ticket topic transaction user username vendor warehouse workspace`)

	// ordinary are the words of errors that are no names, however they are capitalised.
	ordinary = setOf(`a an and any are as at be been but by can cannot could did do does for from had has have i if in is it may must no nor not of on or our
		please should that the this to was were will with you your and/or i/o n/a
		access allowed already api argument authentication authorization available bad body busy cancelled closed config configuration conflict connection content
		credentials data database deadline denied details disabled dns down empty eof exceeded expired failed failure false forbidden format found gateway gone
		header history http https info input internal invalid json large limit list llm locked mcp long many missing network nil none null number offline output overloaded parameter permission
		quota rate read refused rejected request requests required reset response result server service settings sql ssl status tcp time timed timeout tls token too true
		type unauthorized unavailable undefined unknown unprocessable unsupported url value write xml yaml`)

	// saidOfOne follows the name of one thing, and seldom that of a part of it, as in "payment amount".
	saidOfOne = []string{"not found", "not exist", "does not exist", "doesn't exist", "is not found", "was not found", "already exists", "could not be", "has no "}

	// unacceptable start a phrase that ends with the value which was.
	unacceptable = setOf(`bad invalid such unknown unrecognized unsupported`)

	// namesCode come before a name that is part of the program, so that another name is another fault.
	namesCode = setOf(`argument attribute column field function import method module named parameter property reading relation table tool variable`)

	// messageKeys come before a quotation that is the error itself, or its kind.
	messageKeys = setOf(`body cause code description detail details error_code error_description error_message errorcode errormessage errors failed
		failure kind message msg output reason status stderr text title type`)

	beforeStatus = setOf(`answered code failed got received replied responded response returned status status_code statuscode with`)

	numberedNames = setOf(`2fa base64 ec2 float32 float64 int32 int64 ipv4 ipv6 k8s md5 oauth2 s3 sha256 utf-8 utf8 x509`)

	units = setOf(`ms millisecond milliseconds s sec secs second seconds min mins minute minutes h hour hours day days b byte bytes kb kib mb mib gb gib am pm utc gmt`)

	dates = setOf(`Mon Tue Wed Thu Fri Sat Sun Monday Tuesday Wednesday Thursday Friday Saturday Sunday Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec
		January February March April June July August September October November December`)

	extensions = setOf(`.c .cfg .conf .cpp .cs .css .csv .db .doc .docx .env .gif .go .gz .h .html .ini .java .jpeg .jpg .js .json .jsonl .jsx .log .md .parquet
		.pdf .php .png .pptx .py .rb .rs .sh .sql .svg .tar .toml .ts .tsx .txt .xls .xlsx .xml .yaml .yml .zip`)

	errnoStarts = []string{"EACCES", "EADDR", "EAGAIN", "EBUSY", "ECONN", "EEXIST", "EHOST", "EINVAL", "EISDIR", "EMFILE", "ENET", "ENO", "EPERM", "EPIPE", "ETIMEDOUT", "SIG"}
)

func isCommon(lower string) bool { return ordinary[lower] || things[lower] }
