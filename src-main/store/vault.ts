/** The system's secret store, which only the desktop app has. */
export interface Vault {
  encrypt(text: string): Promise<Buffer>;
  decrypt(data: Buffer): Promise<string>;
}
