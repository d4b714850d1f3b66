import { stripVTControlCharacters } from 'node:util';

/** How Node, curl, git, apt, pip, Go, cargo, Ruby, musl and Podman say that there is no network. */
const NO_NETWORK =
  /\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH|ERR_PNPM_META_FETCH_FAIL|DNSResolveFailed)\b|(could not|couldn't|unable to) resolve host|temporary failure (in name resolution|resolving)|network (is )?unreachable|name or service not known|no such host|failed to lookup address|bad address '|trouble with your network connection|could not reach host|\bdial (udp|tcp: lookup) /i;

/** Behind a dead Wi-Fi or a captive portal, connections are made and then fail. */
const NO_DOWNLOAD =
  /\b(ETIMEDOUT|ECONNRESET|ECONNREFUSED)\b|failed to connect|connection (refused|timed out)|i\/o timeout|certificate/i;

/** Output is searched with this much of what came before, since a phrase can be cut in two. */
const OVERLAP_CHARS = 200;
/** A failure is told at the end of a burst, and a flood of output must cost little. */
const SEARCHED_CHARS = 8192;

export const couldNotDownload = (output: string): boolean =>
  NO_NETWORK.test(output) || NO_DOWNLOAD.test(output);

/** Gives a function that takes output piece by piece, and says whether a piece tells of a missing network. */
export function networkSniffer(): (text: string) => boolean {
  let before = '';
  return (text) => {
    const joined = (before + text).slice(-SEARCHED_CHARS);
    const found = NO_NETWORK.test(stripVTControlCharacters(joined));
    before = found ? '' : joined.slice(-OVERLAP_CHARS);
    return found;
  };
}
