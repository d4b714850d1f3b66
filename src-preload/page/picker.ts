import type { Channel } from './channel.ts';
import { type Maps, originOf } from './components.ts';
import { labelOf, selectorOf, snippetOf } from './describe.ts';

const MAX_CHAIN = 30;
/** A click's later events follow the release of the pointer within this time. */
const CLICK_TAIL_MS = 400;
const COLOUR = '#0d9488';

const POINTER_EVENTS = [
  'pointerdown',
  'pointerup',
  'mousedown',
  'mouseup',
  'click',
  'dblclick',
  'auxclick',
  'contextmenu',
];
const HOVER_EVENTS = ['pointermove', 'pointerover', 'mousemove', 'mouseover', 'touchstart', 'touchend'];

/** An outline over an element. It is styled through the CSSOM, which no policy restricts. */
function createOutline() {
  const box = document.createElement('berth-outline');
  const label = box.attachShadow({ mode: 'closed' }).appendChild(document.createElement('span'));
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('* { cursor: crosshair !important }');
  let target: Element | undefined;
  const draw = () => {
    if (!target?.isConnected) return box.remove();
    const { left, top, width, height } = target.getBoundingClientRect();
    box.style.cssText =
      `all:initial;position:fixed;z-index:2147483647;pointer-events:none;box-sizing:border-box;left:${left}px;top:${top}px;` +
      `width:${width}px;height:${height}px;border:1.5px solid ${COLOUR};border-radius:2px;background:${COLOUR}22`;
    label.style.cssText =
      `position:absolute;left:-1px;${top < 24 ? 'top:2px' : 'bottom:calc(100% + 4px)'};padding:1px 6px;border-radius:4px;` +
      'background:#0b7268;color:#fff;font:500 11px/16px system-ui,sans-serif;white-space:pre';
    label.textContent = `${labelOf(target)}  ${Math.round(width)} × ${Math.round(height)}`;
    if (box.isConnected) return;
    // As a popover it lies above modal dialogs too.
    box.popover = 'manual';
    document.documentElement.appendChild(box).showPopover?.();
  };
  for (const kind of ['scroll', 'resize']) addEventListener(kind, draw, { capture: true, passive: true });
  return {
    target: () => target,
    show(element?: Element) {
      target = element;
      draw();
    },
    aim(on: boolean) {
      const others = document.adoptedStyleSheets.filter((each) => each !== sheet);
      document.adoptedStyleSheets = on ? [...others, sheet] : others;
    },
  };
}

const parentOf = (element: Element) =>
  element.parentElement ?? (element.getRootNode() as Partial<ShadowRoot>).host;

/** Lets the user choose an element. Its listeners are there before the app's, which so hears nothing meanwhile. */
export function offerPicker(channel: Channel): void {
  const outline = createOutline();
  let picking = false;
  let deafUntil = 0;
  let chain: Element[] = [];

  const setPicking = (on: boolean) => {
    picking = on;
    outline.aim(on);
    outline.show();
  };
  const choose = async (element?: Element) => {
    setPicking(false);
    chain = [];
    for (
      let each = element;
      each && each !== document.documentElement && chain.length < MAX_CHAIN;
      each = parentOf(each)
    )
      chain.push(each);
    const maps: Maps = new Map();
    const described = chain.map(async (each) => ({
      label: labelOf(each),
      selector: selectorOf(each),
      snippet: snippetOf(each),
      ...(await originOf(each, maps).catch(() => ({}))),
    }));
    channel.send({ type: 'picked', chain: await Promise.all(described) });
  };

  const onPointer = (event: Event) => {
    if (event.type === 'pointerdown') deafUntil = 0;
    if (!picking && performance.now() > deafUntil) return;
    event.stopImmediatePropagation();
    if (POINTER_EVENTS.includes(event.type)) event.preventDefault();
    const element = event.composedPath().find((each) => each instanceof Element);
    if (!picking) return;
    outline.show(element);
    if (event.type !== 'pointerup') return;
    deafUntil = performance.now() + CLICK_TAIL_MS;
    void choose(element);
  };
  for (const kind of POINTER_EVENTS) addEventListener(kind, onPointer, true);
  for (const kind of HOVER_EVENTS) addEventListener(kind, onPointer, { capture: true, passive: true });

  const onKey = (event: KeyboardEvent) => {
    if (!picking || event.ctrlKey || event.metaKey) return;
    event.stopImmediatePropagation();
    event.preventDefault();
    const at = outline.target() ?? document.body;
    const steps: Record<string, Element | null> = {
      ArrowUp: at.parentElement,
      ArrowDown: at.firstElementChild,
      ArrowLeft: at.previousElementSibling,
      ArrowRight: at.nextElementSibling,
    };
    if (event.key === 'Escape') void choose();
    else if (event.key === 'Enter') void choose(at);
    else if (event.key in steps) {
      outline.show(steps[event.key] ?? at);
      outline.target()?.scrollIntoView({ block: 'nearest' });
    }
  };
  addEventListener('keydown', onKey, true);
  channel.on('pick', ({ on }) => on !== picking && setPicking(on));
  channel.on('highlight', ({ index }) => picking || outline.show(chain[index ?? -1]));
}
