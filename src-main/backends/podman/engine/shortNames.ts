/** Docker's rule: the first part of a name is a registry if it has a dot or a port, or is localhost. */
const namesRegistry = (image: string) => /^(localhost|[^/]*[.:][^/]*)\//.test(image);

/** The images that a Containerfile takes by a name with no registry, such as `ruby:3` or `oven/bun`. */
export function shortImageNames(containerfile: string): string[] {
  const lines = containerfile
    .replace(/^[ \t]*#.*(\r?\n|$)/gm, '')
    .replace(/\\[ \t]*\r?\n/g, ' ')
    .split('\n');
  const defaults = new Map<string, string>();
  const expand = (word: string) =>
    word
      .replace(/["']/g, '')
      .replace(
        /\$(?:(\w+)|\{(\w+)(?::-([^}]*))?\})/g,
        (_, bare, braced, fallback = '') => defaults.get(bare ?? braced) || fallback,
      );
  const stages = new Set(['scratch']);
  const images = new Set<string>();
  const use = (word: string | undefined) => {
    const image = expand(word ?? '');
    if (!stages.has(image.toLowerCase())) images.add(image);
  };
  let inStage = false;
  for (const line of lines) {
    const [instruction = '', ...words] = line.trim().split(/\s+/);
    const firstPlain = words.findIndex((word) => !word.startsWith('--'));
    if (/^ARG$/i.test(instruction) && !inStage) {
      for (const [name = '', value = ''] of words.map((word) => word.split(/=(.*)/)))
        defaults.set(name, expand(value));
    } else if (/^FROM$/i.test(instruction)) {
      const [image, as = '', stage, ...more] = words.slice(firstPlain);
      // Python or SQL in a here-document has lines that begin with this word too.
      if (as && !(/^AS$/i.test(as) && more.length === 0)) continue;
      inStage = true;
      use(image);
      if (stage) stages.add(stage.toLowerCase());
    } else if (/^(COPY|RUN)$/i.test(instruction)) {
      for (const flag of words.slice(0, firstPlain)) use(/(?:^--|[=,])from=([^,]+)/.exec(flag)?.[1]);
    }
  }
  // A number is a stage's place in the file.
  return [...images].filter((image) => /^(?!\d+$)[a-z\d][\w.:/@-]*$/.test(image) && !namesRegistry(image));
}
