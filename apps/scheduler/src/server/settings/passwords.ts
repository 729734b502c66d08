// Whether an address holds a password, however it is spelled. A malformed address counts too: it shows all the same.

export function masterHoldsPassword(address: string): boolean {
  return address.includes('@') || hasPasswordParameter(address);
}

export function postgresUrlHoldsPassword(url: string): boolean {
  // A parameter may have an @ of its own, as `?user=me@example.com` does.
  const withoutParameters = url.replace(/^\w+:\/\//, '').replace(/[?&](user|application_name|host|ssl\w+)=[^&]*/g, '');
  return /^[^:]*:.+@/s.test(withoutParameters.replace(/^([^:]*):@/, '$1@')) || hasPasswordParameter(url);
}

function hasPasswordParameter(address: string): boolean {
  // URL parsers drop tabs and line ends.
  const parameters = new URLSearchParams(address.replace(/[\t\r\n]/g, '').replace(/[?#; ]/g, '&'));
  return [...parameters].some(([key, value]) => /password$/i.test(key) && value !== '');
}
