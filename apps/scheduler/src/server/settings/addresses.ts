// The kinds of setting that name a place on the network.
import { HIDDEN, listOf, refuse, text, type Kind } from '@paceline/settings/kinds';
import { parseListen } from '../../common/flags.js';

export const address: Kind<{ host: string; port: number }> = {
  placeholder: 'host:port',
  jsonSchema: { type: ['string', 'integer'], minLength: 1, minimum: 0, maximum: 65_535 },
  parse: parseListen,
};

/** Checked by the code that finds the leader, whose messages keep passwords out. */
export const masters: Kind<string> = {
  ...listOf('urls', String),
  parse: String,
  redact: redactAddress,
  // However the password is spelled. A malformed address counts too, since it shows all the same.
  holdsPassword: (given) => given.includes('@') || hasPasswordParameter(given),
};

export const postgresUrl: Kind<string> = {
  ...text('url'),
  holdsPassword: postgresUrlHoldsPassword,
  redact: (given) => (postgresUrlHoldsPassword(given) ? redactAddress(given) : given),
  parse: (given) => (/^postgres(ql)?:\/\//.test(given) ? given : refuse('Give postgres://USER@HOST:PORT/DATABASE.')),
};

export const origin: Kind<string> = {
  ...text('url'),
  parse(given) {
    const url = URL.parse(given);
    const isOrigin = url !== null && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`;
    return isOrigin ? url.origin : refuse('Give a URL with no path, such as https://paceline.example.com:8470.');
  },
};

export const hostnames = listOf('name', (name) =>
  /^[\w.-]+$/.test(name) ? name.toLowerCase() : refuse('Give host names alone, with no scheme, port or wildcard.'),
);

function postgresUrlHoldsPassword(url: string): boolean {
  // A parameter may have an @ of its own, as `?user=me@example.com` does.
  const withoutParameters = url.replace(/^\w+:\/\//, '').replace(/[?&](user|application_name|host|ssl\w+)=[^&]*/g, '');
  return /^[^:]*:.+@/s.test(withoutParameters.replace(/^([^:]*):@/, '$1@')) || hasPasswordParameter(url);
}

/** A password may hold any character, so this hides all before the last @, and any parameters that have a password. */
function redactAddress(address: string): string {
  const scheme = /^(postgres|postgresql|zk|https?):\/\//i.exec(address)?.[0] ?? '';
  const rest = address.slice(scheme.length);
  const hostsAt = rest.lastIndexOf('@') + 1;
  const hostsEnd = hasPasswordParameter(rest) ? rest.search(/[?#;& ]|^[^?#;& ]*$/) : rest.length;
  if (hostsEnd <= hostsAt) return scheme + HIDDEN;
  const [login, parameters] = [hostsAt > 0 ? `${HIDDEN}@` : '', hostsEnd < rest.length ? `?${HIDDEN}` : ''];
  return scheme + login + rest.slice(hostsAt, hostsEnd) + parameters;
}

function hasPasswordParameter(address: string): boolean {
  // URL parsers drop tabs and line ends.
  const parameters = new URLSearchParams(address.replace(/[\t\r\n]/g, '').replace(/[?#; ]/g, '&'));
  return [...parameters].some(([key, value]) => /password$/i.test(key) && value !== '');
}
