import { BlockList, isIP } from 'node:net';
import type { NetworkInterfaceInfo } from 'node:os';
import { BerthError } from '../common/errors.ts';

/** Who can connect to an address. */
export type Audience = 'this-computer' | 'local-network' | 'internet';

const PRIVATE = new BlockList();
// RFC 1918, the shared range that mesh VPNs use, and link-local.
for (const range of ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', '169.254.0.0/16']) {
  const [address = '', bits] = range.split('/');
  PRIVATE.addSubnet(address, Number(bits));
}

/** Bridges of container engines and virtual machines, where no phone is. */
const VIRTUAL = /^(podman|docker|cni|veth|br-|bridge|virbr|vmnet|vboxnet|vEthernet)/i;

export const audienceOf = (address: string): Audience =>
  address.startsWith('127.') ? 'this-computer' : PRIVATE.check(address) ? 'local-network' : 'internet';

/** The addresses that a link can use, the default first. A public address is never the default. */
export function shareAddresses(interfaces: NodeJS.Dict<NetworkInterfaceInfo[]>) {
  const found = Object.entries(interfaces).flatMap(([name, all = []]) =>
    all
      .filter(({ family }) => family === 'IPv4' && !VIRTUAL.test(name))
      .map(({ address }) => ({ name, address, audience: audienceOf(address) })),
  );
  const rank = ({ name, address, audience }: (typeof found)[number]) =>
    2 * ['local-network', 'this-computer', 'internet'].indexOf(audience) +
    Number(/^(utun|tun|wg|tailscale)/.test(name) || address.startsWith('169.254.'));
  return found.sort((a, b) => rank(a) - rank(b));
}

/** `ADDRESS` or `ADDRESS:PORT`. */
export function parseListen(text: string): { address: string; port?: number } {
  const [, address = '', port] =
    /^([\d.]+)(?::(\d+))?$/.exec(text.trim().replace(/^localhost\b/i, '127.0.0.1')) ?? [];
  if (isIP(address) === 4 && (port === undefined || (Number(port) >= 1 && Number(port) <= 65535))) {
    return { address, port: port ? Number(port) : undefined };
  }
  throw new BerthError(
    'invalid',
    `"${text}" is not an IPv4 address of this computer, such as 192.168.1.5 or 127.0.0.1:8080.`,
  );
}
