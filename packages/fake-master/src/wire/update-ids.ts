import { scramble } from '../random.js';
import { viewOf } from './spans.js';

export const UUID_BYTES = 16;

/** Makes an update's uuid from its serial number, so that a waiting update holds a number and no buffer. */
export class UpdateIds {
  /** A uuid has 4 bytes of the scrambled number, these 4 and 2 bytes of salt, and 6 bytes of the number. */
  readonly #firstSalt: number;
  readonly #secondSalt: number;

  constructor(salt: Buffer) {
    this.#firstSalt = salt.readInt32BE(4);
    this.#secondSalt = salt.readUInt16BE(8);
  }

  write(serial: number, into: DataView, at: number): void {
    into.setUint32(at, scramble(serial));
    into.setInt32(at + 4, this.#firstSalt);
    into.setUint16(at + 8, this.#secondSalt);
    into.setUint16(at + 10, serial / 2 ** 32);
    into.setUint32(at + 12, serial);
  }

  bytes(serial: number): Buffer {
    const uuid = Buffer.alloc(UUID_BYTES);
    this.write(serial, viewOf(uuid), 0);
    return uuid;
  }

  /** The serial number of the uuid at this place, or -1 if it was not made here. */
  read(from: DataView, at: number): number {
    if (from.getInt32(at + 4) !== this.#firstSalt || from.getUint16(at + 8) !== this.#secondSalt) return -1;
    const serial = from.getUint16(at + 10) * 2 ** 32 + from.getUint32(at + 12);
    return from.getUint32(at) === scramble(serial) ? serial : -1;
  }
}

export function isUuid(uuid: Uint8Array): boolean {
  const version = (uuid[6] ?? 0) >> 4;
  return uuid.length === UUID_BYTES && version >= 1 && version <= 5;
}
