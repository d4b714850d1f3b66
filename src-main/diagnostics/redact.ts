/** Shorter values, such as `1` or `true`, are no secrets, and hiding them would leave nothing to read. */
const MIN_SECRET_CHARS = 6;

/** Text with known secrets taken out, and whatever has the shape of one: passwords in URLs, tokens and keys. */
export function redact(text: string, secrets: string[], homeFolder: string): string {
  const known = secrets
    .filter((secret) => secret.length >= MIN_SECRET_CHARS)
    .sort((a, b) => b.length - a.length);
  return known
    .reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text)
    .replace(/(?<=:\/\/)[^\s/@]+@/g, '[hidden]@')
    .replace(/(?<=\b(?:bearer|token|key|password|secret)[ =:"']{1,4})[^\s"',]+/gi, '[hidden]')
    .replace(/[\w+-]{32,}/g, '[hidden]')
    .replaceAll(homeFolder.length > 1 ? homeFolder : '~', '~');
}
