const toolrank = require("toolrank");
const { probe } = require("./probe.js");

probe(toolrank).then((result) => console.log(JSON.stringify(result)));
