import { scramble } from '../random.js';

export const UUID_BYTES = 16;
const SERIAL_AT = 10;
const SERIAL_BYTES = 6;

/** Makes an update's uuid from its serial number, so that a waiting update holds a number and no buffer. */
export class UpdateIds {
  readonly #salt: Buffer;

  constructor(salt: Buffer) {
    this.#salt = salt;
  }

  write(serial: number, into: Buffer, at: number): void {
    into.writeUInt32BE(scramble(serial), at);
    for (let index = 4; index < SERIAL_AT; index++) into[at + index] = this.#salt[index] as number;
    into.writeUIntBE(serial, at + SERIAL_AT, SERIAL_BYTES);
  }

  bytes(serial: number): Buffer {
    const uuid = Buffer.alloc(UUID_BYTES);
    this.write(serial, uuid, 0);
    return uuid;
  }

  /** The serial number of the uuid at this place, or -1 if it was not made here. */
  read(from: Buffer, at: number): number {
    for (let index = 4; index < SERIAL_AT; index++) if (from[at + index] !== this.#salt[index]) return -1;
    const serial = from.readUIntBE(at + SERIAL_AT, SERIAL_BYTES);
    return from.readUInt32BE(at) === scramble(serial) ? serial : -1;
  }
}

export function isUuid(uuid: Uint8Array): boolean {
  const version = (uuid[6] ?? 0) >> 4;
  return uuid.length === UUID_BYTES && version >= 1 && version <= 5;
}
