import { Transform } from 'node:stream';

/** An unfinished tag is held back up to this size. Anything longer is not one that needs changing. */
const MAX_HELD_CHARS = 16 * 1024;

/** One piece of what may come before Berth's script: nothing that runs, and no policy that would stop it. */
const PROLOGUE =
  /\xef\xbb\xbf|[ \t\r\n\f]+|<!--.*?-->|<(!doctype|\?xml)[^>]*>|<(html|head)(\s("[^"]*"|'[^']*'|[^>"'])*)?>|<meta\s[^>]*charset[^>]*>|<title>[^<]*<\/title>/isy;
/** The start of such a piece, up to the end of what has arrived. */
const UNFINISHED = /(\xef\xbb?|<!--.*|<[^>]*|<(html|head)\s.*|<title>[^<]*(<[^>]*)?)?$/isy;

const LOADING_TAG = /<(script|link|img|iframe|source|video|audio|track|embed|base|meta)\s[^<>]*>/gi;
const ADDRESS = /(?<=\s(?:src|href|poster)\s{0,8}=\s{0,8}["']?|;\s?url=)(?:http:)?\/\/[^\s"'>]+/gi;

/** Back ends that use Vite for their assets import from it in an inline module. One that is not closed yet cannot run. */
const MODULE = /(<script\s[^<>]{0,200}type=["']?module[^<>]{0,200}>)([^<]+)/gi;
const OPEN_MODULE = /<script\s[^<>]{0,200}type=["']?module[^<>]{0,200}>[^<]*(<[^<>]*)?$/i;
const IMPORTED = /(?<=\b(?:from|import)[\s(]{0,8}["'])http:\/\/[^\s"']+/g;

export interface HtmlChanges {
  /** In ASCII, so that it means the same in any encoding that a page may have. */
  script: string;
  address(address: string): string;
  policy(policy: string): string;
}

/**
 * Puts a script ahead of a page's own, and changes the addresses that its tags load. Bytes are read
 * as Latin-1, which leaves all others as they are. Only an unfinished tag or module is ever held back.
 */
export class HtmlRewriter {
  #held = '';
  #injected = false;

  constructor(private readonly changes: HtmlChanges) {}

  write(chunk: string, last = false): string {
    let text = this.#held + chunk;
    let out = '';
    this.#held = '';
    if (!this.#injected) {
      let end = 0;
      for (PROLOGUE.lastIndex = 0; PROLOGUE.test(text); ) end = PROLOGUE.lastIndex;
      out = text.slice(0, end);
      text = text.slice(end);
      UNFINISHED.lastIndex = 0;
      if (!last && text.length < MAX_HELD_CHARS && UNFINISHED.test(text)) {
        this.#held = text;
        return out;
      }
      this.#injected = true;
      // ASCII would be noise in UTF-16.
      if (!/^(\xff\xfe|\xfe\xff|<\0)/.test(text)) out += this.changes.script;
    }
    const lastTag = text.lastIndexOf('<');
    const open = OPEN_MODULE.exec(text)?.index ?? (text.includes('>', lastTag) ? -1 : lastTag);
    if (!last && open >= 0 && text.length - open < MAX_HELD_CHARS) {
      this.#held = text.slice(open);
      text = text.slice(0, open);
    }
    text = text.replace(
      MODULE,
      (_all, tag: string, code: string) => tag + code.replace(IMPORTED, this.changes.address),
    );
    return out + text.replace(LOADING_TAG, (tag) => this.#rewrite(tag));
  }

  #rewrite(tag: string): string {
    if (!/^<meta\s.*http-equiv=["']?content-security-policy/is.test(tag))
      return tag.replace(ADDRESS, this.changes.address);
    return tag.replace(/(?<=\scontent=")[^"]*/i, (policy) =>
      this.changes.policy(policy.replace(/&#(x27|0?39);/g, "'")),
    );
  }
}

export function rewriteHtml(changes: HtmlChanges): Transform {
  const rewriter = new HtmlRewriter(changes);
  return new Transform({
    transform: (chunk: Buffer, _encoding, done) =>
      done(null, Buffer.from(rewriter.write(chunk.toString('latin1')), 'latin1')),
    flush: (done) => done(null, Buffer.from(rewriter.write('', true), 'latin1')),
  });
}

/** Puts one line of script ahead of a worker's, on its first line, so that its line numbers stay. */
export function prependScript(script: string): Transform {
  let first = true;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      if (!first) return done(null, chunk);
      first = false;
      const text = chunk.toString('latin1').replace(/^(\xef\xbb\xbf)?#!/, '//');
      // The directive counts only as the first statement.
      const strict = /^(\xef\xbb\xbf|\s|\/\/.*\n|\/\*([^*]|\*(?!\/))*\*\/)*['"]use strict['"]/.test(
        text.slice(0, 4096),
      );
      done(null, Buffer.from((strict ? "'use strict';" : '') + script + text, 'latin1'));
    },
  });
}
