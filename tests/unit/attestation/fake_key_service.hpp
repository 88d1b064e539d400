// Stands in for AMD's key service, on a loopback port of its own.
#pragma once

#include "support/descriptor.hpp"
#include "support/format.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

namespace nsgx::testing {

class FakeKeyService {
public:
    struct Answer {
        int status; ///< 0 never answers
        std::string body;
        std::string headers{};
    };

    FakeKeyService() {
        sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
        socklen_t size = sizeof address;
        auto *generic = reinterpret_cast<sockaddr *>(&address);
        if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 8) != 0 ||
            getsockname(listener_.get(), generic, &size) != 0)
            throw std::runtime_error("cannot listen on loopback");
        url = format("http://127.0.0.1:{}", ntohs(address.sin_port));
        setenv("no_proxy", "127.0.0.1", 1);
        thread_ = std::thread([this] { serve(); });
    }

    ~FakeKeyService() {
        shutdown(listener_.get(), SHUT_RDWR);
        thread_.join();
    }

    /// The answers are given in turn, and the last one from then on. Other paths are not found.
    void offer(const std::string &path, std::deque<Answer> answers) {
        const std::lock_guard lock(mutex_);
        answers_[path] = std::move(answers);
    }

    template <typename Content>
    void offer_file(const std::string &path, const Content &content) {
        offer(path, {{200, std::string(content.begin(), content.end())}});
    }

    std::vector<std::string> take_requests() {
        const std::lock_guard lock(mutex_);
        return std::exchange(requests_, {});
    }

    std::string url;

private:
    Answer answer_for(const std::string &path) {
        const std::lock_guard lock(mutex_);
        requests_.push_back(path);
        std::deque<Answer> &answers = answers_[path];
        Answer answer = answers.empty() ? Answer{404, ""} : answers.front();
        if (answers.size() > 1)
            answers.pop_front();
        return answer;
    }

    void serve() {
        std::vector<Descriptor> ignored;
        while (Descriptor client{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
            std::array<char, 2048> buffer{};
            recv(client.get(), buffer.data(), buffer.size() - 1, 0);
            const std::string request = buffer.data() + sizeof "GET";
            const Answer answer = answer_for(request.substr(0, request.find(' ')));
            const std::string reply = format("HTTP/1.1 {} -\r\nContent-Length: {}\r\n{}\r\n{}", answer.status,
                                             answer.body.size(), answer.headers, answer.body);
            if (answer.status == 0)
                ignored.push_back(std::move(client));
            else
                send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
        }
    }

    Descriptor listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    std::mutex mutex_;
    std::map<std::string, std::deque<Answer>> answers_;
    std::vector<std::string> requests_;
    std::thread thread_;
};

} // namespace nsgx::testing
