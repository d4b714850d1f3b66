/** The line that the desktop shell prints once its window shows, or it has handed over to a running one. */
export const WINDOW_SHOWN = 'berth: window shown';
