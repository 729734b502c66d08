// The generated Mesos v1 messages. Fields keep Mesos' own names; 64-bit integers are `Long`.
export { v1 } from '../../generated/v1.js';
// The tag of each of their fields, under the same names: `tags.scheduler.Call.accept`.
export { tags } from '../../generated/tags.js';
