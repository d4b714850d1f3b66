export const agent = '';
