const MAX_SNIPPET_CHARS = 1500;
const MAX_OUTLINE_CHARS = 16_000;
/** Bounds the walk of a very large page. */
const MAX_OUTLINE_NODES = 50_000;

/** The proxy serves the bundle on one line, and the bundler would write a line end in a template as it is. */
export const NEWLINE = '\n';

export const shorten = (text: string, max: number): string =>
  text.length > max ? `${text.slice(0, max - 1)}…` : text;

const oneLine = (text: string | null, max: number) => shorten((text ?? '').replace(/\s+/g, ' ').trim(), max);

/** Such as `button#save` or `li.row.done`. */
export function labelOf(element: Element): string {
  const id = element.getAttribute('id');
  const classes = [...element.classList].slice(0, 2).map((name) => `.${name}`);
  return shorten(element.localName + (id ? `#${id}` : classes.join('')), 60);
}

/** A label and what the element says, for a list of clicks. */
export function nameOf(element: Element): string {
  const said = oneLine(element.getAttribute('aria-label') ?? element.textContent, 60);
  return labelOf(element) + (said ? ` "${said}"` : '');
}

/** A selector that matches this element alone. ` >>> ` leads into a shadow root. */
export function selectorOf(element: Element): string {
  const root = element.getRootNode() as Document | ShadowRoot;
  const steps: string[] = [];
  for (let each: Element | null = element; each; each = each.parentElement) {
    const { localName, parentNode } = each;
    const id = each.getAttribute('id');
    const alike = [...(parentNode?.children ?? [])].filter((other) => other.localName === localName);
    const place = alike.length > 1 ? `:nth-of-type(${alike.indexOf(each) + 1})` : '';
    steps.unshift(CSS.escape(localName) + (id ? `#${CSS.escape(id)}` : place));
    if (root.querySelectorAll(steps.join(' > ')).length === 1) break;
  }
  return (root instanceof ShadowRoot ? `${selectorOf(root.host)} >>> ` : '') + steps.join(' > ');
}

export const snippetOf = (element: Element): string => shorten(element.outerHTML, MAX_SNIPPET_CHARS);

const UNSEEN = /^(script|style|noscript|template|head|svg)$/;
/** Said in one line, with their text. */
const LEAVES = /^(h[1-6]|a|button|input|textarea|select|img|summary|iframe|canvas|video)$/;
/** Said in a line, with their content below it. */
const GROUPS = /^(header|nav|main|aside|footer|section|article|form|dialog|ul|ol|li|table|tr)$/;

function leafLine(element: Element): string {
  const { type, value, checked, disabled } = element as HTMLInputElement;
  const isField = /^(input|textarea|select)$/.test(element.localName);
  const attribute = (name: string) => {
    const found = element.getAttribute(name);
    return found ? `${name}="${oneLine(found, 120)}"` : '';
  };
  // biome-ignore lint/performance/useDomNodeTextContent: only the text that shows is wanted
  const said = isField ? '' : oneLine((element as HTMLElement).innerText, 200);
  const parts = [
    element.localName,
    said && `"${said}"`,
    ...['type', 'name', 'aria-label', 'alt', 'placeholder', 'href'].map(attribute),
    // What the user typed as a password stays in the page.
    isField && value && type !== 'password' ? `value="${oneLine(value, 120)}"` : '',
    checked ? 'checked' : '',
    disabled ? 'disabled' : '',
  ];
  return parts.filter(Boolean).join(' ');
}

/** The page's visible text and structure, as an indented list. */
export function outlineOf(root: Element): string {
  let outline = '';
  let text = '';
  let nodes = 0;
  const say = (line: string, depth: number) => {
    if (line) outline += `${'  '.repeat(Math.min(depth, 12))}${line}${NEWLINE}`;
  };
  const endText = (depth: number) => {
    say(oneLine(text, 1000), depth);
    text = '';
  };
  const visit = (node: Node, depth: number): void => {
    if (outline.length > MAX_OUTLINE_CHARS || nodes++ > MAX_OUTLINE_NODES) return;
    if (node instanceof Text) text += node.data;
    if (!(node instanceof Element) || UNSEEN.test(node.localName)) return;
    const { display, visibility } = getComputedStyle(node);
    if (display === 'none' || visibility === 'hidden') return;
    const isLeaf = LEAVES.test(node.localName);
    const group = node.getAttribute('role') ?? GROUPS.exec(node.localName)?.[0];
    const isBlock = isLeaf || Boolean(group) || !/^(inline|contents)/.test(display);
    if (isBlock) endText(depth);
    if (isLeaf) return say(leafLine(node), depth);
    if (group) say(oneLine(group, 40), depth);
    const inside = group ? depth + 1 : depth;
    const slotted = node instanceof HTMLSlotElement ? node.assignedNodes({ flatten: true }) : null;
    for (const child of slotted ?? (node.shadowRoot ?? node).childNodes) visit(child, inside);
    if (isBlock) endText(inside);
  };
  visit(root, 0);
  return shorten(outline.trimEnd(), MAX_OUTLINE_CHARS);
}
