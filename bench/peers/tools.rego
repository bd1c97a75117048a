# The rules are data in keyed objects, as OPA's performance guide advises, so nothing is searched.
package tools

held(roles) if roles[input.roles[_]]

listed(id, name) if input.grants[id][name]

listed(id, name) if data.connectors[id].baseline[name]

review(connector, name) := object.get(connector.tools, name, connector.otherwise)

open(connector) if held(connector.openTo)

open(_) if listed(input.connector, input.name)

default one := "block"

one := review(connector, input.name) if {
	connector := data.connectors[input.connector]
	not held(connector.blockedFor)
	open(connector)
}

# A batch holds names grouped by connector, so the roles are read once for each connector.
batch[id] := decisions(id, connector, names) if {
	some id, names in input.tools
	connector := data.connectors[id]
	not held(connector.blockedFor)
}

decisions(id, connector, names) := {name: review(connector, name) | some name in names} if {
	held(connector.openTo)
} else := {name: review(connector, name) | some name in names; listed(id, name)}
