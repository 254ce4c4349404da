// Enough of ClickHouse's HTTP interface over chDB, its embedded engine, for the real exporter
// to make its tables and insert into them. Usage: node server.js PORT FOLDER
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import chdb from "chdb";

const [port, folder] = process.argv.slice(2);
const session = new chdb.Session(join(folder, "data"));

const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >> 7)]);
const text = (s) => [...varint(Buffer.byteLength(s)), ...Buffer.from(s)];
const encoders = { String: text, UInt8: (n) => [n], UInt32: (n) => [0, 8, 16, 24].map((shift) => (n >> shift) & 255) };

// The Go driver wants Native as TCP has it, with a block header and a flag on each column, which chDB cannot write.
function native(json) {
  if (!json) return Buffer.alloc(0);
  const { meta, data } = JSON.parse(json);
  const columns = meta.flatMap(({ name, type }, i) => [...text(name), ...text(type), 0, ...data.flatMap((row) => encoders[type](row[i]))]);
  return Buffer.from([1, 0, 2, 255, 255, 255, 255, 0, ...varint(meta.length), ...varint(data.length), ...columns]);
}

function answer(params, body) {
  const insert = params.get("query");
  if (insert) {
    const file = join(folder, "block");
    writeFileSync(file, body);
    return session.query(insert.replace(/FORMAT Native$/, `FROM INFILE '${file}' FORMAT Native`));
  }
  if (body.length === 0) return "Ok.\n";
  const format = params.get("default_format");
  return format === "Native" ? native(session.query(String(body), "JSONCompact")) : session.query(String(body), format);
}

createServer(async (request, response) => {
  try {
    response.end(answer(new URL(request.url, "http://localhost").searchParams, await buffer(request)));
  } catch (error) {
    console.error(error);
    response.writeHead(500).end(String(error));
  }
}).listen(port, "127.0.0.1");
