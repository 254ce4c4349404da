// Payloads may hold numbers that a double cannot, so those are kept as their source text.

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
    isRawJSON?(value: unknown): boolean;
  }
}

/** JSON.parse, except that a number which would lose digits stays as written. */
export function parseExact<T>(text: string): T {
  // A reviver is many times slower, and few documents need one.
  if (!/[:,[]\s*-?(?:[\d.]{16}|[\d.]+[eE])/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key: string, value: unknown, context?: { source?: string }) => {
    const source = context?.source;
    const lossy =
      typeof value === "number" && source && String(value) !== source && (source.length > 15 || !Number.isFinite(value));
    return lossy ? JSON.rawJSON(source) : value;
  });
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON?.(value);
}

/** Gives the object or array that a string holds, and any other value as it is. */
export function unwrap(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    return parseExact(value);
  } catch {
    return value;
  }
}

export const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2));
