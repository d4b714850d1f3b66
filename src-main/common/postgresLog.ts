/**
 * Reads PostgreSQL's write-ahead log. Starting, stopping, reading and vacuuming all change a cluster's files, so only
 * the log tells whether anybody wrote to it. The layout is that of versions 9.5 and later, little-endian.
 */

const PAGE_BYTES = 8192;
const PAGE_HEADER_BYTES = { first: 40, other: 24 };
const RECORD_HEADER_BYTES = 24;
/** Enough of a record for its header and the reference to its first block. */
const RECORD_START_BYTES = 48;
const VERSION_15_MAGIC = 0xd110;

/** By resource manager: Heap2's multi-insert, and Heap's insert, delete, update, truncate and HOT update. */
const ROW_OPERATIONS: Record<number, number[]> = { 9: [0x50], 10: [0x00, 0x10, 0x20, 0x30, 0x40] };
/** pg_statistic and pg_statistic_ext_data with their TOAST tables, which autovacuum fills by itself. */
const STATISTICS = [2619, 2840, 3429, 3430];

function writesRows(record: Buffer, magic: number): boolean {
  if (!ROW_OPERATIONS[record.readUInt8(17)]?.includes(record.readUInt8(16) & 0x70)) return false;
  const block = record.subarray(RECORD_HEADER_BYTES);
  if (block.readUInt8(0) !== 0) return true;
  let at = 4;
  const hasImage = block.readUInt8(1) & 0x10;
  if (hasImage) {
    const image = block.readUInt8(8);
    const compressed = image & (magic >= VERSION_15_MAGIC ? 0x1c : 0x02);
    at += image & 0x01 && compressed ? 7 : 5;
  }
  return !STATISTICS.includes(block.readUInt32LE(at + 8));
}

/** The log position of the last record in a segment that wrote rows, catalogs' included, or `null`. */
export function lastRowWrite(name: string, segment: Buffer): bigint | null {
  if (segment.length < PAGE_BYTES) return null;
  const start =
    (BigInt(`0x${name.slice(8, 16)}`) << 32n) + BigInt(`0x${name.slice(16)}`) * BigInt(segment.length);
  const pages: Buffer[] = [];
  // A page with another address is unwritten, or left from the file's earlier use.
  for (let at = 0; at + PAGE_BYTES <= segment.length; at += PAGE_BYTES) {
    if (segment.readBigUInt64LE(at + 8) !== start + BigInt(at)) break;
    pages.push(
      segment.subarray(at + (at ? PAGE_HEADER_BYTES.other : PAGE_HEADER_BYTES.first), at + PAGE_BYTES),
    );
  }
  if (pages.length === 0) return null;
  const records = Buffer.concat([...pages, Buffer.alloc(RECORD_START_BYTES)]);
  const aligned = (length: number) => Math.ceil(length / 8) * 8;
  let last: number | null = null;
  // The segment may begin with the rest of a record.
  for (let at = aligned(segment.readUInt32LE(16)); at + RECORD_START_BYTES <= records.length; ) {
    const length = records.readUInt32LE(at);
    if (length < RECORD_HEADER_BYTES) break;
    if (writesRows(records.subarray(at, at + RECORD_START_BYTES), segment.readUInt16LE(0))) last = at;
    at += aligned(length);
  }
  return last === null ? null : start + BigInt(last);
}
