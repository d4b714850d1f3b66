export const useHasArtifacts = (_sessionId: string): boolean => false;
