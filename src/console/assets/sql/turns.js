// Whose turn it is among the dashboard's queries.

/** @typedef {ReturnType<typeof import("./card.js").queryCard>} Card */

/** A browser makes six connections to a server, and the status and the user's clicks need theirs. */
const MOST_AT_ONCE = 4;
const LEAST_TURN_MS = 1000;

/**
 * The quick ones go first. When all turns are taken, the query that began last gives way to one that may be much
 * quicker. The others go on, so slow ones still end.
 * @param {() => Card[]} due Those that want a turn.
 * @param {(card: Card) => Promise<boolean>} ask Says whether more may be asked at once.
 */
export function turns(due, ask) {
  /** @type {Map<Card, number>} Since when each has had its turn, the latest last. */
  const asking = new Map();
  let timer = 0;
  return function next() {
    clearTimeout(timer);
    for (const card of due().sort((a, b) => a.took - b.took)) {
      if (asking.size === MOST_AT_ONCE) {
        const [latest, since] = [...asking][MOST_AT_ONCE - 1];
        timer = setTimeout(latest.giveWay, since + LEAST_TURN_MS + 2 * card.took - performance.now());
        return;
      }
      asking.set(card, performance.now());
      ask(card).then((goesOn) => {
        asking.delete(card);
        if (goesOn) next();
        else clearTimeout(timer);
      });
    }
  };
}
