/** Shorter values, such as `true` or a port, would blank out ordinary words. */
const SHORTEST = 6;
const SECRET_NAME = /key|token|secret|pass|auth|credential|cookie/i;
/** Values that a message needs in order to be of use. */
const PLAIN = /^(--?[a-z][a-z-]*|([a-z]:|~|\.{0,2})[/\\].*|@[\w-]+\/[\w.@-]+|[\w./-]+\.([cm]?js|ts|py|sh|jar))$/i;

/** Gathers what must not be printed of one server's entry. In doubt, a value is a secret. */
export class Secrets {
  readonly #values = new Set<string>();

  /** The value of a variable or a header, or an argument with the one before it as its name. */
  add(name: string, value: string): void {
    const named = SECRET_NAME.test(name);
    if (!named && PLAIN.test(value)) return;
    // A server may print only the token of "Bearer TOKEN" or "--key=TOKEN", or one line of a key.
    const parts = [
      value,
      /^[\w-]+[ =:]\s*(?:Bearer )?(.+)$/i.exec(value)?.[1] ?? "",
      ...value.split(/\r?\n/),
    ];
    for (const part of parts) if (part.length >= (named ? 3 : SHORTEST)) this.#values.add(part);
    if (value.includes("://") && URL.canParse(value)) this.addUrl(new URL(value));
  }

  /** Hosted servers put keys in the query and in the path. */
  addUrl({ password, pathname, searchParams }: URL): void {
    if (password !== "") this.#values.add(password);
    for (const segment of pathname.split("/")) if (segment.length >= 16) this.#values.add(segment);
    for (const [name, value] of searchParams) {
      this.add(name, value);
      this.add(name, encodeURIComponent(value));
    }
  }

  /** A function that blanks out each secret, also in the form that it takes inside JSON. */
  redactor(): (text: string) => string {
    const forms = [...this.#values].flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]);
    const longestFirst = [...new Set(forms)].toSorted((a, b) => b.length - a.length);
    return (text) => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  }
}
