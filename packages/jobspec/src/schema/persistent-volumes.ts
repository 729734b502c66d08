// The `persistentVolumes` key, and what a job that has it cannot have.
import { z } from 'zod';
import { section, shown } from './key.js';
import { size, word } from './values.js';

export const MAX_VOLUMES = 16;
export const DISK_TYPES = ['root', 'path', 'mount'] as const;
export type DiskType = (typeof DISK_TYPES)[number];

/** The agent makes these in every sandbox. */
const SANDBOX_FILES = ['stdout', 'stderr', 'tasks', 'containers'];

const name = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w-]{0,47}$/,
    'must be up to 48 ASCII letters, digits, "_" and "-", starting with a letter or digit',
  );

const path = word
  .max(128, 'must be at most 128 characters')
  .refine(
    (value) => !/[/\\:\p{Cc}]|^\.\.?$/u.test(value),
    'must be one name in the sandbox, such as "data", without "/" or ":": Mesos would run the task without the volume',
  )
  .refine((value) => !SANDBOX_FILES.includes(value), 'is a name that Mesos uses in the sandbox: choose another');

const volume = section({
  name: shown(name, "Tells the volume from the job's others. Its data goes with the name.", { required: true }),
  path: shown(path, 'The directory in the sandbox at which the task finds it: one name, without `/`.', {
    required: true,
  }),
  size: shown(
    size.refine((sizeMiB) => sizeMiB >= 1, 'must be at least 1 MiB'),
    'In MiB, or with a unit as in `10GiB`. It cannot change.',
    { required: true },
  ),
  type: shown(z.enum(DISK_TYPES), "The agent's `root` disk, one of its `path` disks, or a whole `mount` disk.", {
    default: 'root',
  }),
});

export interface VolumeSpec {
  readonly name: string;
  readonly path: string;
  /** In MiB. */
  readonly size: number;
  readonly type: DiskType;
}

export const persistentVolumes = shown(
  z.array(volume).max(MAX_VOLUMES, `must number at most ${MAX_VOLUMES}`),
  'Directories whose data outlives the task. Each instance has its own, and stays on their agent.',
  {
    absent: 'none',
    kinds: ['service'],
    whyOnly: 'only the instances of a service stay with their data',
    restarts: true,
    as: (all): readonly VolumeSpec[] | undefined => (all.length > 0 ? all : undefined),
  },
);
