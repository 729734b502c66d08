// Mesos' JSON form of the messages, and encoding that insists on required fields.
import { v1 } from '@paceline/mesos/codec';

type Writer = ReturnType<typeof v1.TaskID.encode>;

interface Codec<Message> {
  encode(message: never, writer?: Writer): Writer;
  decode(bytes: Uint8Array): Message;
  fromObject(object: object): unknown;
  toObject(message: never, options?: object): object;
}

const JSON_FORM = { longs: Number, enums: String, bytes: String };
const VALUE_WRITERS = ['int32', 'uint32', 'int64', 'uint64', 'double', 'bool', 'string', 'bytes'] as const;

/** The generated encoders write a missing required number as 0. With this writer they throw. */
function strictWriter(): Writer {
  const writer = v1.Labels.encode({});
  for (const method of VALUE_WRITERS) {
    const write = writer[method].bind(writer) as (value: unknown) => Writer;
    writer[method] = (value: unknown) => {
      if (value === undefined) throw new TypeError('A required field is missing.');
      return write(value);
    };
  }
  return writer;
}

/** Takes a message, or its JSON form with enums by name. Throws if it is malformed or lacks a required field. */
export function encodeStrictly(codec: Codec<unknown>, object: object): Uint8Array {
  const withoutDefaults = codec.toObject(codec.fromObject(object) as never);
  try {
    return codec.encode(withoutDefaults as never, strictWriter()).finish();
  } catch (cause) {
    throw new TypeError('Missing required fields', { cause });
  }
}

export function toJson(codec: Codec<unknown>, bytes: Uint8Array): Buffer {
  return Buffer.from(JSON.stringify(codec.toObject(codec.decode(bytes) as never, JSON_FORM)));
}

/** A message's fields in their JSON form. */
export function asJson(codec: Codec<unknown>, message: object): Record<string, unknown> {
  return { ...codec.toObject(codec.fromObject(message) as never, JSON_FORM) };
}
