import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const rootFolder = fileURLToPath(new URL('..', import.meta.url));

export function readManifest(folder) {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
}

/** The workspaces of a checkout, each as its manifest with its `folder`. */
export function listWorkspaces(root = rootFolder) {
  const expand = (pattern) => {
    const path = join(root, pattern.replace(/\*$/, ''));
    return pattern.endsWith('*') ? readdirSync(path).map((name) => join(path, name)) : [path];
  };
  return readManifest(root)
    .workspaces.flatMap(expand)
    .filter((folder) => existsSync(join(folder, 'package.json')))
    .map((folder) => ({ ...readManifest(folder), folder }));
}

export function listPublicPackages(root = rootFolder) {
  return listWorkspaces(root).filter((workspace) => !workspace.private);
}
