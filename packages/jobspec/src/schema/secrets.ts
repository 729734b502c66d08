// The keys that give a task its secrets. None of them holds a value.
import { z } from 'zod';
import { section, shown } from './key.js';
import { variableName, word } from './values.js';

export const A_SECRET_NAME = 'up to 128 ASCII letters, digits, ".", "_" and "-", starting with a letter or digit';
const SECRET_NAME = /^[A-Za-z0-9][\w.-]{0,127}$/;

export const isSecretName = (text: string): boolean => SECRET_NAME.test(text);

const key = shown(word, 'One entry of a referenced secret that has several.');

export const taskSecret = section({
  name: shown(z.string().regex(SECRET_NAME, `must be ${A_SECRET_NAME}`), "A stored secret of the job's pool."),
  reference: shown(word, "A secret that the agent's resolver looks up. Not for Docker."),
  key,
  env: shown(variableName, 'The variable that gets the value.'),
  file: shown(word, 'The file in the container that gets the value. Only for a `reference`.'),
});

export const pullConfig = section({
  reference: shown(word, "A Docker config file in JSON, which the agent's resolver looks up.", { required: true }),
  key,
});
