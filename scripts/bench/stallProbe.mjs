// Loaded into Berth's process. It notes the longest turn of the event loop, and prints it on SIGUSR2.
const processorMs = () => {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
};

let last = { clock: performance.now(), processor: processorMs() };
let longest = { clock: 0, processor: 0 };
setInterval(() => {
  const now = { clock: performance.now(), processor: processorMs() };
  for (const kind in now) longest[kind] = Math.max(longest[kind], now[kind] - last[kind]);
  last = now;
}, 1).unref();

process.on('SIGUSR2', () => {
  console.log(JSON.stringify(longest));
  longest = { clock: 0, processor: 0 };
});
