// Writes dist/, which is committed so that Go alone builds the binary.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
cpSync("static", "dist", { recursive: true });
await build({
  entryPoints: { "assets/app": "src/main.tsx", "assets/style": "src/styles/index.css" },
  outdir: "dist",
  bundle: true,
  external: ["/assets/*"],
  minify: true,
  format: "esm",
  target: "es2023",
  legalComments: "none",
  lineLimit: 400,
});
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const notices = Object.keys(dependencies).map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
writeFileSync("dist/assets/licenses.txt", notices.join("\n\n"));
