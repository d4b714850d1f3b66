import type { Target } from './acts.ts';

type By = Target['names'][number]['by'];

const NAME_CHARS = 120;
export const CONTROLS = 'a, button, input, select, textarea, summary, label, [role], [onclick], [tabindex]';
const PRESSABLE = 'a, button, summary, [role=button], [role=link], [role=tab], [role=menuitem]';

const NAMES: Record<By, (element: Element) => string | null | undefined> = {
  test: (element) => element.getAttribute('data-testid'),
  // Those that frameworks count up, such as `:r1:`, `_r_1_` or `radix-3`, mean something else in another version.
  id: (element) =>
    /^[a-z][a-z_-]*$/i.test(element.getAttribute('id') ?? '') ? element.getAttribute('id') : null,
  field(element) {
    const { type, value } = element as HTMLInputElement;
    const name = element.getAttribute('name');
    return name && (type === 'radio' || type === 'checkbox') ? `${name}=${value}` : name;
  },
  words: (element) =>
    element.getAttribute('aria-label') ??
    (element.matches('input, select, textarea')
      ? ((element as HTMLInputElement).labels?.[0]?.textContent ?? element.getAttribute('placeholder'))
      : (element.getAttribute('alt') ?? element.textContent)),
  link: (element) => (element.getAttribute('href') === '#' ? null : element.getAttribute('href')),
};

const nameOf = (element: Element, by: By) =>
  (NAMES[by](element) ?? '')
    .trim()
    .slice(0, NAME_CHARS * 4)
    .replace(/\s+/g, ' ')
    .slice(0, NAME_CHARS);

const isShown = (element: Element) =>
  element.getClientRects().length > 0 && getComputedStyle(element).visibility !== 'hidden';

function allElements(root: Document | ShadowRoot = document, found: Element[] = []): Element[] {
  for (const element of root.querySelectorAll('*')) {
    found.push(element);
    if (element.shadowRoot) allElements(element.shadowRoot, found);
  }
  return found;
}

/** A link in one version may be a button in another. */
function namesakes(all: Element[], { tag, shown }: Pick<Target, 'tag' | 'shown'>, by: By, name: string) {
  const pressable = tag === 'a' || tag === 'button';
  const isKin = (each: Element) =>
    by === 'test' || by === 'id' || each.localName === tag || (pressable && each.matches(PRESSABLE));
  return all.filter((each) => isKin(each) && nameOf(each, by) === name && (!shown || isShown(each)));
}

export function describeTarget(element: Element): Target {
  const all = allElements();
  const [tag, shown] = [element.localName.slice(0, NAME_CHARS), isShown(element)];
  const alike = all.filter((each) => each.localName === tag);
  const names = (Object.keys(NAMES) as By[]).flatMap((by) => {
    const name = nameOf(element, by);
    const nth = name ? namesakes(all, { tag, shown }, by, name).indexOf(element) : -1;
    return nth < 0 ? [] : [{ by, name, nth }];
  });
  return { tag, names, nth: Math.max(0, alike.indexOf(element)), of: alike.length, shown };
}

/** This page's own version of another's element. Pressing the wrong thing is worse than pressing nothing. */
export function findCounterpart(target: Target): Element | undefined {
  const all = allElements();
  for (const { by, name, nth } of target.names) {
    const found = namesakes(all, target, by, name)[nth];
    if (found) return found;
  }
  // Only its words differ, if the page has as many of its kind.
  const alike = all.filter((each) => each.localName === target.tag);
  const placed = alike.length === target.of ? alike[target.nth] : undefined;
  if (!placed || (target.shown && !isShown(placed))) return undefined;
  const isAnother = (['test', 'id', 'field', 'link'] as const).some((by) => {
    const [own, wanted] = [nameOf(placed, by), target.names.find((each) => each.by === by)?.name];
    return own && wanted && own !== wanted;
  });
  return isAnother ? undefined : placed;
}
