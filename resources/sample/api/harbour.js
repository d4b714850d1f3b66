const KINDS = ['Sailboat', 'Motorboat', 'Trawler'];
const BERTH_LENGTHS = { A1: 8, A2: 8, A3: 12, A4: 12, A5: 16, A6: 16, A7: 20, A8: 20 };
const MAX_NAME_LENGTH = 40;

/** A request that the harbour turns down, with the HTTP status that says why. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

function validBoat(input) {
  const { name, kind, length } = input ?? {};
  if (typeof name !== 'string' || !name.trim()) throw new Refusal(400, 'Give the boat a name.');
  if (name.trim().length > MAX_NAME_LENGTH) {
    throw new Refusal(400, `Keep the name to ${MAX_NAME_LENGTH} characters.`);
  }
  if (!KINDS.includes(kind)) throw new Refusal(400, `The kind must be one of ${KINDS.join(', ')}.`);
  if (!Number.isFinite(length) || length <= 0) throw new Refusal(400, 'Give the length in metres.');
  return { name: name.trim(), kind, length };
}

export function createHarbour() {
  const berths = Object.entries(BERTH_LENGTHS).map(([id, length]) => ({ id, length, boat: null }));

  return {
    describe: () => ({ berths, kinds: KINDS }),

    /** Takes the shortest free berth that fits, which keeps the long ones for long boats. */
    moor(input, arrivedAt = new Date()) {
      const boat = validBoat(input);
      const [berth] = berths
        .filter((each) => !each.boat && each.length >= boat.length)
        .sort((a, b) => a.length - b.length);
      if (!berth) throw new Refusal(409, `No free berth fits a boat of ${boat.length} m.`);
      berth.boat = { id: crypto.randomUUID(), ...boat, arrivedAt: arrivedAt.toISOString() };
      return berth;
    },

    depart(boatId) {
      const berth = berths.find((each) => each.boat?.id === boatId);
      if (!berth) throw new Refusal(404, 'That boat is not in the harbour.');
      berth.boat = null;
      return berth;
    },
  };
}
