import type { Act } from './acts.ts';
import type { Channel } from './channel.ts';
import { CONTROLS, describeTarget, findCounterpart } from './counterpart.ts';

/** A slower app may not have drawn the element yet. */
const LOOK_FOR_MS = 1000;
const LOOK_EVERY_MS = 100;

type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const isToggle = (element: unknown): element is HTMLInputElement =>
  element instanceof HTMLInputElement && (element.type === 'checkbox' || element.type === 'radio');
const isFilePicker = (element: unknown) => element instanceof HTMLInputElement && element.type === 'file';
const isField = (element: Element): element is Field =>
  element.matches('input, textarea, select') && !isToggle(element) && !isFilePicker(element);

const share = (part: number, whole: number) => (whole > 0 ? Math.max(-1, Math.min(1, part / whole)) : 0);
const scroller = () => document.scrollingElement ?? document.documentElement;

function actOf(event: Event): Act | undefined {
  const path = event.composedPath().filter((each) => each instanceof Element);
  const [element] = path;
  if (event.type === 'scroll') {
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } =
      element ?? scroller();
    const [x, y] = [
      share(scrollLeft, scrollWidth - clientWidth),
      share(scrollTop, scrollHeight - clientHeight),
    ];
    return { kind: 'scroll', target: element && describeTarget(element), x, y };
  }
  if (!element) return undefined;
  if (event instanceof KeyboardEvent) {
    const { key, code, shiftKey } = event;
    // Letters in a field arrive as its value.
    const typed = key.length === 1 && isField(element);
    if (typed || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return undefined;
    return { kind: 'key', target: describeTarget(element), key, code, shiftKey };
  }
  if (event instanceof MouseEvent) {
    const control = path.find((each) => each.matches(CONTROLS));
    // A dialog or a scrolling region is a control too, but the click was meant for something in it.
    const isRegion = control?.matches('[tabindex="-1"], [role]') && control.querySelector(CONTROLS);
    const pressed = control && !isRegion ? control : element;
    // The browser clicks a label's field next, and that click is mirrored.
    if ((pressed instanceof HTMLLabelElement && pressed.control) || isFilePicker(pressed)) return undefined;
    if (event.ctrlKey || event.metaKey || pressed.matches('a[target=_blank], a[download], option'))
      return undefined;
    const { left, top, width, height } = pressed.getBoundingClientRect();
    return {
      kind: event.type === 'click' ? 'click' : 'dblclick',
      target: describeTarget(pressed),
      x: event.detail ? share(event.clientX - left, width) : 0.5,
      y: event.detail ? share(event.clientY - top, height) : 0.5,
      checked: isToggle(pressed) ? pressed.checked : undefined,
    };
  }
  if (!isField(element)) return undefined;
  return {
    kind: event.type === 'input' ? 'input' : 'change',
    target: describeTarget(element),
    value: element.value,
  };
}

const BUBBLING = { bubbles: true, cancelable: true, composed: true };

function press(element: Element, { kind, x, y, checked }: Act & { kind: 'click' | 'dblclick' }): void {
  if (isFilePicker(element) || (isToggle(element) && element.checked === checked)) return;
  const { left, top, width, height } = element.getBoundingClientRect();
  const at = { ...BUBBLING, view: window, detail: 1, clientX: left + x * width, clientY: top + y * height };
  if (kind === 'click') {
    // Many menus open on the press and not on the click.
    for (const [phase, buttons] of [
      ['down', 1],
      ['up', 0],
    ] as const) {
      element.dispatchEvent(
        new PointerEvent(`pointer${phase}`, {
          ...at,
          buttons,
          pointerId: 1,
          pointerType: 'mouse',
          isPrimary: true,
        }),
      );
      element.dispatchEvent(new MouseEvent(`mouse${phase}`, { ...at, buttons }));
    }
  }
  element.dispatchEvent(new MouseEvent(kind, at));
}

function perform(element: Element, act: Act): void {
  switch (act.kind) {
    case 'click':
    case 'dblclick':
      return press(element, act);
    case 'scroll': {
      const left = act.x * (element.scrollWidth - element.clientWidth);
      return element.scrollTo({
        left,
        top: act.y * (element.scrollHeight - element.clientHeight),
        behavior: 'instant',
      });
    }
    case 'key': {
      const init = { ...BUBBLING, key: act.key, code: act.code, shiftKey: act.shiftKey };
      const unhandled = element.dispatchEvent(new KeyboardEvent('keydown', init));
      element.dispatchEvent(new KeyboardEvent('keyup', init));
      // In a form with a submit button, Enter clicks that, and the click is mirrored.
      const form = unhandled && act.key === 'Enter' && element instanceof HTMLInputElement && element.form;
      if (form && ![...form.elements].some((each) => (each as HTMLButtonElement).type === 'submit'))
        form.requestSubmit();
      return;
    }
    default:
      if (!isField(element)) return;
      // React watches the element's own `value`, and would take a change made through it for its own.
      Reflect.set(Object.getPrototypeOf(element), 'value', act.value, element);
      element.dispatchEvent(new Event(act.kind, BUBBLING));
  }
}

/** In Compare: tells the workbench what the user does here, and does what they did in another pane. */
export function offerMirror(channel: Channel): void {
  let on = false;
  /** The user is in another pane, so what happens here is an echo. */
  let following = false;
  let patched = false;
  const later = setTimeout.bind(window);
  channel.on('mirror', (message) => (on = message.on));

  const listen = (kinds: string[], listener: (event: Event) => void) => {
    for (const kind of kinds)
      addEventListener(kind, (event) => on && event.isTrusted && listener(event), {
        capture: true,
        passive: true,
      });
  };
  listen(['pointerdown', 'keydown', 'wheel', 'touchstart'], () => (following = false));
  listen(['click', 'dblclick', 'input', 'change', 'keydown', 'scroll'], (event) => {
    const act = following ? undefined : actOf(event);
    if (act) channel.send({ type: 'acted', act });
  });

  function follow(): void {
    following = true;
    if (patched) return;
    patched = true;
    // A page that follows must not take the keyboard from the one that leads.
    const { focus } = HTMLElement.prototype;
    HTMLElement.prototype.focus = function (options) {
      if (!on || !following || document.hasFocus()) focus.call(this, options);
    };
  }

  async function replay(act: Act, until: number): Promise<void> {
    const find = () => (act.target ? findCounterpart(act.target) : scroller());
    const matters = act.kind !== 'scroll' && act.kind !== 'key';
    let element = find();
    while (!element && matters && performance.now() < until) {
      await new Promise((resolve) => later(resolve, LOOK_EVERY_MS));
      element = find();
    }
    if (matters) channel.send({ type: 'replayed', missing: element ? null : act.target });
    follow();
    if (element) perform(element, act);
  }

  let last = Promise.resolve();
  channel.on('replay', ({ act }) => {
    const until = performance.now() + LOOK_FOR_MS;
    last = last.then(() => replay(act, until)).catch(() => {});
  });
}
