export const preview = '';
