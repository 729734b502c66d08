// For code that reads or writes protobuf by hand, where message objects would cost too much.
export { FieldReader, type Span } from './wire/field-reader.js';
export { tags } from './wire/messages.js';
