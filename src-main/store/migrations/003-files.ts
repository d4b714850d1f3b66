export const files = '';
