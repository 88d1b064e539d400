#include "edger8r/model.hpp"

#include "edger8r/lexer.hpp"
#include "edger8r/limits.hpp"

#include <algorithm>

namespace nsgx::edl {

uint64_t Variable::element_count() const {
    uint64_t count = 1;
    for (const uint64_t dimension : dimensions)
        count *= dimension;
    return count;
}

std::string Interface::identifier() const {
    std::string name = file_stem;
    std::ranges::replace_if(
        name, [](char character) { return !is_word_character(character); }, '_');
    return is_digit(name.front()) ? "_" + name : name;
}

TypeTable::TypeTable(const Interface &interface) {
    for (const Definition &definition : interface.definitions) {
        if (definition.name.empty())
            continue;
        const auto [entry, is_new] = entries_.emplace(definition.name, Entry{&definition});
        if (!is_new)
            fail_at(definition.where, "type '{}' is already defined at {}", definition.name,
                    entry->second.definition->where.text());
    }
    for (const Definition &definition : interface.definitions) {
        if (definition.name.empty())
            ordered_.push_back(&definition);
        else
            place(entries_.at(definition.name), 1);
    }
}

void TypeTable::place(Entry &entry, size_t depth) {
    const Definition &definition = *entry.definition;
    if (entry.state == Entry::State::Placed)
        return;
    if (entry.state == Entry::State::Placing)
        fail_at(definition.where, "type '{}' needs itself to be complete; point to it as '{} {} *'",
                definition.name, keyword(definition.kind), definition.name);
    entry.state = Entry::State::Placing;
    for (const Variable &member : definition.members) {
        const auto used = entries_.find(member.type.name);
        const bool is_tag_pointer = member.type.stars > 0 && (member.type.kind == TypeKind::Struct ||
                                                              member.type.kind == TypeKind::Union);
        if (used != entries_.end() && !is_tag_pointer) {
            if (depth < max_nesting)
                place(used->second, depth + 1);
            entry.nesting = std::max(entry.nesting, used->second.nesting + 1);
            if (depth + entry.nesting > max_nesting)
                fail_at(member.where, "types are nested more than {} deep", max_nesting);
        }
        if (definition.kind == TypeKind::Struct)
            entry.deep_pointers += deep_pointers(member);
        if (entry.deep_pointers >= max_elements)
            fail_at(member.where, "'{}' holds too many pointers for a deep copy", definition.name);
    }
    entry.state = Entry::State::Placed;
    ordered_.push_back(&definition);
}

const Definition *TypeTable::structure(const Type &type) const {
    const auto entry = entries_.find(type.name);
    const bool may_name_one = type.kind == TypeKind::Struct || type.kind == TypeKind::Foreign;
    if (!may_name_one || entry == entries_.end() || entry->second.definition->kind != TypeKind::Struct)
        return nullptr;
    return entry->second.definition;
}

uint64_t TypeTable::deep_pointers(const Type &type) const {
    return structure(type) ? entries_.at(type.name).deep_pointers : 0;
}

uint64_t TypeTable::deep_pointers(const Variable &member) const {
    if (member.attributes.has_length())
        return 1;
    return member.type.stars == 0 ? member.element_count() * deep_pointers(member.type) : 0;
}

const Variable *find_variable(const std::vector<Variable> &variables, const std::string &name) {
    const auto found = std::ranges::find(variables, name, &Variable::name);
    return found == variables.end() ? nullptr : &*found;
}

std::string join(const std::vector<std::string> &items, std::string_view separator) {
    std::string text;
    for (const std::string &item : items) {
        if (&item != &items.front())
            text += separator;
        text += item;
    }
    return text;
}

const char *keyword(TypeKind kind) {
    if (kind == TypeKind::Enum)
        return "enum";
    return kind == TypeKind::Union ? "union" : "struct";
}

} // namespace nsgx::edl
