import { useState } from "preact/hooks";
import { get, post } from "../lib/api";
import { dateTime, words } from "../lib/format";
import { refresh, useAction, useLoad } from "../lib/live";
import { useCan, useMe } from "../lib/me";
import { useTitle } from "../lib/router";
import { type Role, roles, type Token } from "../lib/types";
import { Ago, Empty, Notice, type Options, Select, Snippet } from "../parts/basics";
import { DeleteButton } from "../parts/Dialog";
import { type Column, Table } from "../parts/Table";

const powers: Record<Role, string> = {
  support: "Sees sessions, runs and steps for a limited time, with every prompt, result and error text removed.",
  viewer: "Reads everything.",
  operator: "Reads everything; also diagnoses, imports, stops runs and uses the playground.",
  admin: "Does everything, including deleting runs and granting access.",
};

const lifetimes: Options = [
  ["1h", "For 1 hour"],
  ["24h", "For 24 hours"],
  ["7d", "For 7 days"],
  ["30d", "For 30 days"],
];

export function AccessPage() {
  useTitle("Access");
  const me = useMe();
  if (!useCan("admin")) return <Empty title="Granting access needs the admin role" />;
  return (
    <div class="page narrow">
      <header class="page-head">
        <h1>Access</h1>
      </header>
      <Notice>
        {!me.token_required &&
          "This server listens on loopback and asks for no token, so whoever can reach it is an admin. Set require_token before you share it through a proxy or tunnel."}
      </Notice>
      <Grant />
      <Tokens />
    </div>
  );
}

function Grant() {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("support");
  const [chosen, setLifetime] = useState("24h");
  const [granted, setGranted] = useState<Token & { token: string }>();
  const action = useAction();
  const lifetime = role === "support" ? chosen || "24h" : chosen;
  function submit(event: Event) {
    event.preventDefault();
    action.run(async () => {
      setGranted(await post("/api/tokens", { name, role, expires_in: lifetime }));
      setName("");
      refresh();
    });
  }
  return (
    <form class="sheet padded stack" onSubmit={submit}>
      <h2>Grant access</h2>
      <div class="toolbar filters">
        <input
          class="grow"
          aria-label="Name"
          placeholder="Who is it for?"
          required
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
        <Select
          label="Role"
          value={role}
          options={roles.map((role) => [role, words(role)])}
          onChange={(value) => setRole(value as Role)}
        />
        <Select
          label="Lifetime"
          value={lifetime}
          options={role === "support" ? lifetimes : [...lifetimes, ["", "Until revoked"]]}
          onChange={setLifetime}
        />
        <button type="submit" class="primary" disabled={action.busy}>
          Grant
        </button>
      </div>
      <p class="muted">{powers[role]}</p>
      <Notice tone="bad">{action.error}</Notice>
      {granted && (
        <div class="callout" data-tone="good">
          <h4>Copy the token or the sign-in link for {granted.name} now. Only its hash is stored.</h4>
          <Snippet what="token" text={granted.token} />
          <Snippet what="link" text={`${location.origin}/#token=${granted.token}`} />
        </div>
      )}
    </form>
  );
}

const columns: Column<Token>[] = [
  { label: "Name", layout: "main", cell: (token) => token.name },
  { label: "Role", layout: "text", cell: (token) => words(token.role) },
  { label: "Created", layout: "text", cell: (token) => <Ago at={token.created_at} /> },
  {
    label: "Expires",
    layout: "text long",
    cell: (token) =>
      token.expired ? <span data-tone="bad">Expired</span> : token.expires_at ? dateTime(token.expires_at) : "Never",
  },
  {
    label: "",
    layout: "act",
    cell: (token) => (
      <DeleteButton
        label="Revoke"
        url={`/api/tokens/${token.id}`}
        warning={`${token.name} loses access at once, in open pages too.`}
      />
    ),
  },
];

function Tokens() {
  const { data: tokens, error } = useLoad("tokens", (signal) => get<Token[]>("/api/tokens", signal));
  return (
    <>
      <Notice tone="bad">{error}</Notice>
      <div class="sheet">
        <Table label="Tokens" columns={columns} items={tokens ?? []} keyOf={({ id }) => id} dense />
        {tokens?.length === 0 && <Empty title="No tokens" />}
      </div>
    </>
  );
}
