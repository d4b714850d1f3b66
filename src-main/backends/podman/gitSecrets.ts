import { quoted } from '../../common/gitConfig.ts';

/** Settings that are, or lead to, a credential. */
const SECRET_SETTING =
  /^credential\.|\.[^.]*(extraheader|cookie|proxy|token|pass|secret|auth(?!or)|apikey|api-key|accesskey|sslkey|sslcert|sshcommand)[^.]*$/i;

/** These name hooks and programs of the host, which the sandbox does not have. */
const HOST_PROGRAM = /^(core\.hookspath$|filter\.|diff\..+\.(textconv|command)$)/i;

/** Takes passwords out of the URLs in a text. Over HTTP the user name or the query may be a token as well. */
export const withoutUrlSecrets = (text: string): string =>
  text
    .replace(/\b((?:https?|ftps?):\/\/)[^/\s]*@/gi, '$1')
    .replace(/(:\/\/[^/\s:]*):[^/\s]*@/g, '$1@')
    .replace(/\b(https?:\/\/[^\s?]*)\?[^\s'"]*/gi, '$1');

/** A git configuration file with these settings, less their credentials. */
export function configWithoutSecrets(settings: [name: string, value: string][]): string {
  return settings
    .filter(
      ([name, value]) =>
        !SECRET_SETTING.test(name) && !HOST_PROGRAM.test(name) && !/authorization:/i.test(value),
    )
    .map(([name, value]) => {
      const [, section, subsection, key] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(name) ?? [];
      const header =
        subsection === undefined ? section : `${section} ${quoted(withoutUrlSecrets(subsection))}`;
      return key ? `[${header}]\n\t${key} = ${quoted(withoutUrlSecrets(value))}\n` : '';
    })
    .join('');
}
