// The master publishes a task's container, its health check and its executor's variables. So a value is written only
// among the variables of the task's own command, and everything else gets a reference.
import { v1 } from '@paceline/mesos/codec';
import type { SecretReference, TaskSpec } from '../task-spec.js';
import type { TaskSource } from '../task-values.js';
import { isNamed } from '../validate-secrets.js';
import type { Draft } from '../wire/writer.js';

export type Variable = Draft<v1.Environment.Variable.$Properties> & { readonly name: string };

const { SECRET } = v1.Environment.Variable.Type;

export function secretVariablesOf({ spec, secretValues }: TaskSource): Variable[] {
  return (spec.secrets ?? []).flatMap((secret): Variable | Variable[] => {
    const { env: name } = secret;
    if (name === undefined) return [];
    if (!isNamed(secret)) return { name, type: SECRET, secret: referenceOf(secret) };
    const value = secretValues?.[secret.name] as string;
    // Docker would give a SECRET variable no value.
    if (spec.container?.type === 'docker') return { name, value };
    return { name, type: SECRET, secret: { type: v1.Secret.Type.VALUE, value: { data: Buffer.from(value) } } };
  });
}

export function secretVolumesOf({ secrets }: TaskSpec): Draft<v1.Volume.$Properties>[] {
  return (secrets ?? []).flatMap((secret) => {
    if (secret.file === undefined) return [];
    const source = { type: v1.Volume.Source.Type.SECRET, secret: referenceOf(secret) };
    return { container_path: secret.file, mode: v1.Volume.Mode.RO, source };
  });
}

export function referenceOf({ reference, key }: SecretReference): Draft<v1.Secret.$Properties> {
  return { type: v1.Secret.Type.REFERENCE, reference: { name: reference, key } };
}
