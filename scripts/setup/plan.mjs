const HELP_FLAGS = ['--help', '-h', '--version', '-V'];

/** Asking for help or a diagnosis must not change the computer, and `machine` and `quit` need no image. */
function needsNoEngine(args) {
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return (
    ['help', 'doctor', 'machine', 'quit'].includes(own[0]) || own.some((arg) => HELP_FLAGS.includes(arg))
  );
}

/** The set-up that a command needs beyond Node and packages, or undefined for an unknown command. */
export function planFor(command, args, scriptExists) {
  switch (command) {
    case 'lint':
    case 'typecheck':
    case 'build':
      return { build: false, engine: 'unused', testTools: false };
    case 'start':
      return { build: true, engine: needsNoEngine(args) ? 'unused' : 'wanted', testTools: false };
    default: {
      const isScript = command !== 'run' && /^[\w-]+$/.test(command) && scriptExists(command);
      return command === 'test' || isScript
        ? { build: true, engine: 'required', testTools: true }
        : undefined;
    }
  }
}
