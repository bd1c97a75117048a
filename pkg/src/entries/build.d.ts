/** The build writes in the version from package.json, which a user's bundle could not read at run time. */
declare const PACKAGE_VERSION: string;
